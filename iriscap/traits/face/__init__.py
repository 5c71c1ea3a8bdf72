"""The face's methods."""

from iriscap.traits import elastic
from iriscap.traits.face import lbp
from iriscap.traits.face.locate import find_face
from iriscap.traits.methods import Method, PhotoTrait

_MATCHER = elastic.Elastic(scales=(0.9, 1, 1.1), turns_deg=(-9, 0, 9), reach=1.4, mirrored=True)
_METHODS = {"elastic": Method(elastic.describe, _MATCHER), "lbp": Method(lbp.describe, lbp.compare)}
FACE = PhotoTrait("face", find_face, _METHODS, sided=False)
