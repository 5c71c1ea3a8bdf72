"""All the boundaries of one eye."""

from dataclasses import dataclass

from iriscap.iris.contours import RAYS, Contour, foreshortened, trace_limbus, trace_pupil
from iriscap.iris.fixed import TURN, Disc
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
    traced = trace_pupil(pyramid, pupil, inner)
    limbus, oval = foreshortened(traced, iris)
    if oval.any():
        lids = find_lids(pyramid, traced.disc, limbus._replace(radius=limbus.radius + int(oval[TURN // 4])))
    outer = lids.between(*rim(limbus, RAYS, limbus.radius * 21 // 20, oval).T)
    return Boundaries(traced, trace_limbus(pyramid, limbus, outer, oval), lids)
