"""Face recognition. It is far weaker than the iris, and has no liveness check."""

from iriscap.traits.face import FACE

__all__ = ["distances", "encode", "threshold"]
encode = FACE.encode
distances = FACE.distances
threshold = FACE.threshold
