"""Face recognition. It is far weaker than the iris, and has no liveness check."""

from iriscap.appearance import elastic
from iriscap.appearance.methods import Method, Methods
from iriscap.face import lbp
from iriscap.face.align import find_face

__all__ = ["METHODS", "distances", "encode", "find_face"]

METHODS = Methods(
    "face",
    find_face,
    {
        "elastic": Method(
            elastic.describe, elastic.Elastic((0.9, 1, 1.1), (-9, 0, 9), reach=1.4, mirrored=True)
        ),
        "lbp": Method(lbp.describe, lbp.compare),
    },
)
encode = METHODS.encode
distances = METHODS.distances
