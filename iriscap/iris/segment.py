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
    """Find the lids round two circles, then trace both outlines wherever the lids leave them clear."""
    lids = find_lids(pyramid, pupil, iris)
    inner = lids.between(*rim(pupil, RAYS, pupil.radius * 22 // 20).T)
    outer = lids.between(*rim(iris, RAYS, iris.radius * 21 // 20).T)
    return Boundaries(trace_pupil(pyramid, pupil, inner), trace_limbus(pyramid, iris, outer), lids)
