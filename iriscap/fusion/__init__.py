"""Distances of several traits to one answer."""

from iriscap.fusion.cascade import Cascade
from iriscap.fusion.likelihood import LikelihoodRatio

__all__ = ["Cascade", "LikelihoodRatio"]
