"""Ear recognition. It is far weaker than the iris, and has no liveness check."""

from iriscap.appearance import elastic
from iriscap.appearance.methods import Method, Methods, euclidean
from iriscap.ear import default, eigen, force_field, gabor, geometry
from iriscap.ear.align import find_ear

__all__ = ["METHODS", "distances", "encode", "find_ear"]

METHODS = Methods(
    "ear",
    find_ear,
    {
        "elastic": Method(elastic.describe, default.compare),
        "pca": Method(eigen.describe, eigen.compare, fitted=True),
        "force-field": Method(force_field.describe, force_field.compare),
        "gabor": Method(gabor.describe, euclidean),
        "gabor-svm": Method(gabor.describe, classify=gabor.classify, fitted=True),
        "geometry": Method(geometry.describe, geometry.compare),
    },
)
encode = METHODS.encode
distances = METHODS.distances
