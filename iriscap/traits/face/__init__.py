"""The face's methods."""

from iriscap.traits.elastic import Elastic
from iriscap.traits.face import lbp
from iriscap.traits.face.locate import find_face
from iriscap.traits.methods import Limit, Method, SecondTrait, photo_medium

_MATCHER = Elastic(scales=(0.9, 1, 1.1), turns_deg=(-9, 0, 9), reach=1.4, coherence=0.18, mirrored=True)
_ELASTIC_LIMIT = Limit(0.775, 0.025)
"""On the odd-numbered subjects of the face set (tools/measure_traits.py)."""
_PHOTO = photo_medium("face", find_face)
_METHODS = {
    "elastic": Method(_PHOTO, _MATCHER.describe, _MATCHER, sided=False, limit=_ELASTIC_LIMIT),
    "lbp": Method(_PHOTO, lbp.describe, lbp.compare, sided=False),
}
FACE = SecondTrait("face", _METHODS)
