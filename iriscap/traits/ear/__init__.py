"""The ear's methods."""

from collections.abc import Callable

import numpy as np

from iriscap.formats.suffixes import SCANS, SOUNDS
from iriscap.traits import elastic
from iriscap.traits.ear import acoustic, force_field, gabor, geometry, pca, shape
from iriscap.traits.ear.locate import FRAME, STRIP, find_ear
from iriscap.traits.elastic import Elastic
from iriscap.traits.methods import Features, Limit, Method, SecondTrait, euclidean, photo_medium
from iriscap.traits.photos import Floats

_MATCHERS = {
    FRAME: Elastic(scales=(0.85, 1, 1.18), turns_deg=(-18, -9, 0, 9, 18), reach=1.2),
    STRIP: Elastic(scales=(0.88, 1, 1.14), turns_deg=(-14, -7, 0, 7, 14), reach=1.0),
}
_OFFSETS = {FRAME: 0.0, STRIP: 0.085}
"""Strangers' strips are more alike than their whole ears. This lets one threshold serve both."""
_ELASTIC_LIMIT = Limit(0.775, 0.025)
"""On the odd-numbered subjects of the ear sets (tools/measure_traits.py)."""


def _compare_elastic(probes: Features, references: Features) -> Floats:
    """A strip and a whole ear show different things, so the distance between them is infinite."""
    distances = np.full((len(probes), len(references)), np.inf, np.float32)
    for size, matcher in _MATCHERS.items():
        rows, columns = (
            [index for index, each in enumerate(side) if each.shape[::-1] == size]
            for side in (probes, references)
        )
        if rows and columns:
            block = matcher([probes[row] for row in rows], [references[column] for column in columns])
            distances[np.ix_(rows, columns)] = block + _OFFSETS[size]
    return distances


_PHOTO = photo_medium("ear", find_ear)
_METHODS: dict[str, Method | Callable[..., Method]] = {
    "elastic": Method(_PHOTO, elastic.describe, _compare_elastic, limit=_ELASTIC_LIMIT),
    "pca": Method(_PHOTO, pca.describe, pca.compare, fitted=True),
    "force-field": Method(_PHOTO, force_field.describe, force_field.compare),
    "gabor": Method(_PHOTO, gabor.describe, euclidean),
    "gabor-svm": Method(_PHOTO, gabor.describe, classify=gabor.classify, fitted=True),
    "geometry": Method(_PHOTO, geometry.describe, geometry.compare),
    "icp": shape.by_closest_points,
    "surface-patch": shape.by_surface_patches,
    "acoustic": acoustic.by_correlation,
    "acoustic-lda": acoustic.by_discriminant,
}
_EXTRAS = {
    "pca": "traits",
    "gabor-svm": "traits",
    "icp": "shapes",
    "surface-patch": "shapes",
    "acoustic": "acoustic",
    "acoustic-lda": "acoustic",
}
EAR = SecondTrait("ear", _METHODS, _EXTRAS, dict.fromkeys(SCANS, "icp") | dict.fromkeys(SOUNDS, "acoustic"))
