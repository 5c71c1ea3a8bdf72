"""Ear recognition. It is far weaker than the iris, and has no liveness check."""

from iriscap.traits.ear import EAR

__all__ = ["adapt", "distances", "encode", "threshold"]
adapt = EAR.adapt
encode = EAR.encode
distances = EAR.distances
threshold = EAR.threshold
