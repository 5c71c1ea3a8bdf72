"""Ear recognition. It is far weaker than the iris, and has no liveness check."""

from iriscap.traits.ear import EAR

__all__ = ["distances", "encode", "threshold"]
encode = EAR.encode
distances = EAR.distances
threshold = EAR.threshold
