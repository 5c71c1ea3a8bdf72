"""The ear's methods."""

from collections.abc import Callable, Sequence

import numpy as np

from iriscap.formats.suffixes import SCANS, SOUNDS
from iriscap.traits.ear import acoustic, force_field, gabor, geometry, learned, pca, shape
from iriscap.traits.ear.locate import FRAME, STRIP, find_ear
from iriscap.traits.elastic import Elastic, Picture
from iriscap.traits.methods import Limit, Method, SecondTrait, euclidean, has_extra, photo_medium
from iriscap.traits.photos import Floats
from iriscap.values import Grey

_MATCHERS = {
    FRAME: Elastic(scales=(0.85, 1, 1.18), turns_deg=(-18, -9, 0, 9, 18), reach=1.2, coherence=0.19),
    STRIP: Elastic(scales=(0.88, 1, 1.14), turns_deg=(-14, -7, 0, 7, 14), reach=1.0, coherence=0.28),
}
_OFFSETS = {FRAME: 0.0, STRIP: 0.1}
"""Strangers' strips are more alike than their whole ears. This lets one threshold serve both."""
_ELASTIC_LIMIT = Limit(0.775, 0.025)
"""On the odd-numbered subjects of the ear sets (tools/measure_traits.py)."""


def _describe_elastic(cut_out: Grey) -> Picture:
    return _MATCHERS[cut_out.shape[1], cut_out.shape[0]].describe(cut_out)


def _compare_elastic(probes: Sequence[Picture], references: Sequence[Picture]) -> Floats:
    """A strip and a whole ear show different things, so the distance between them is infinite."""
    distances = np.full((len(probes), len(references)), np.inf, np.float32)
    for size, matcher in _MATCHERS.items():
        rows, columns = (
            [index for index, each in enumerate(side) if each.tones.shape[::-1] == size]
            for side in (probes, references)
        )
        if rows and columns:
            block = matcher([probes[row] for row in rows], [references[column] for column in columns])
            distances[np.ix_(rows, columns)] = block + _OFFSETS[size]
    return distances


def _best() -> Method:
    """For photographs, of those that are installed."""
    return EAR.using("learned" if has_extra("learned") else "elastic")


_PHOTO = photo_medium("ear", find_ear)
_METHODS: dict[str, Method | Callable[..., Method]] = {
    "elastic": Method(_PHOTO, _describe_elastic, _compare_elastic, limit=_ELASTIC_LIMIT),
    "pca": Method(_PHOTO, pca.describe, pca.compare, fitted=True),
    "force-field": Method(_PHOTO, force_field.describe, force_field.compare),
    "gabor": Method(_PHOTO, gabor.describe, euclidean),
    "gabor-svm": Method(_PHOTO, gabor.describe, classify=gabor.classify, fitted=True),
    "geometry": Method(_PHOTO, geometry.describe, geometry.compare),
    "learned": learned.method,
    "best": _best,
    "icp": shape.by_closest_points,
    "surface-patch": shape.by_surface_patches,
    "acoustic": acoustic.by_correlation,
    "acoustic-lda": acoustic.by_discriminant,
}
_EXTRAS = {
    "pca": "traits",
    "gabor-svm": "traits",
    "learned": "learned",
    "icp": "shapes",
    "surface-patch": "shapes",
    "acoustic": "acoustic",
    "acoustic-lda": "acoustic",
}
EAR = SecondTrait("ear", _METHODS, _EXTRAS, dict.fromkeys(SCANS, "icp") | dict.fromkeys(SOUNDS, "acoustic"))
