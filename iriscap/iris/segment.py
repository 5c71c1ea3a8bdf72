"""All the boundaries of one eye."""

from dataclasses import dataclass

from iriscap.iris.contours import RAYS, Contour, trace_limbus, trace_pupil
from iriscap.iris.fixed import Disc
from iriscap.iris.lids import Lids, find_lids
from iriscap.iris.sampling import Pyramid, rim


@dataclass(frozen=True)
class Boundaries:
    pupil: Contour
    limbus: Contour
    lids: Lids


def segment(pyramid: Pyramid, pupil: Disc, iris: Disc) -> Boundaries:
    inner = trace_pupil(pyramid, pupil)
    lids = find_lids(pyramid, inner.disc, iris)
    x, y = rim(iris, RAYS, iris.radius * 21 // 20).T
    return Boundaries(inner, trace_limbus(pyramid, iris, lids.between(x, y)), lids)
