"""Everything that the stages learn from one burst, whether or not it ends in an eye."""

from dataclasses import dataclass, field, replace

from iriscap.capture.frames import Frames, Pixel, Point
from iriscap.capture.glints import Pair
from iriscap.capture.registration import Shift
from iriscap.capture.relief import Relief
from iriscap.errors import Reason, Retry
from iriscap.optics import Rig
from iriscap.values import Circle, Eye


@dataclass(frozen=True, eq=False)
class Sighting:
    """Something that looks like an eye, with what the stages measured until one of them refused it."""

    centre: Point
    shift: Shift
    """From the second frame to the fourth."""
    level: float
    """The mean grey level of pupil and iris."""
    pair: Pair | None = None
    distance_mm: float | None = None
    """From the glints' spacing, or without a pair, more roughly from the size of the iris."""
    speed_mm_s: float | None = None
    edge_mm: float | None = None
    """The focus measure: lower is sharper, and the limit is `WIDEST_EDGE_MM`."""
    pupil: Circle | None = None
    iris: Circle | None = None
    relief: Relief | None = None
    eye: Eye | None = None
    retry: Retry | None = None

    @property
    def reason(self) -> Reason | None:
        """Why it was refused, or None if it was not."""
        return self.retry.reason if self.retry else None

    def refused(self, retry: Retry) -> "Sighting":
        """The same sighting, with the refusal that ended it."""
        return replace(self, retry=retry.with_traceback(None))  # Its traceback would keep the frames alive.


@dataclass(frozen=True, eq=False)
class Findings:
    """What `examine` makes of a burst."""

    frames: Frames = field(repr=False)
    rig: Rig = field(repr=False)
    eyes: list[Eye]
    """Left to right in the image."""
    retry: Retry | None
    """Why there are no eyes; None if there are."""
    candidates: list[Pixel]
    """Every place that was looked at."""
    sightings: list[Sighting]
    """The most telling first."""
    lit_level: float
    """The band's mean grey level under the right LED."""
    ambient_level: float
    """The band's mean grey level with both LEDs off."""
    exposure_factor: float
    """By how much to multiply the exposure for the next burst."""
    timings: dict[str, float]
    """Milliseconds spent in each stage."""

    @property
    def distance_mm(self) -> float | None:
        """Known for most refused bursts too, which lets a motorised lens find the eye."""
        return self.sightings[0].distance_mm if self.sightings else None

    @property
    def edge_mm(self) -> float | None:
        """The width of the sharpest edges round the pupil. Less is better focused."""
        return self.sightings[0].edge_mm if self.sightings else None

    @property
    def relief(self) -> Relief | None:
        """Known for an eye that has passed every other check."""
        return self.sightings[0].relief if self.sightings else None

    @property
    def offset_mm(self) -> Point | None:
        """From the rig's mark to the middle of the eyes seen: to the right of the image, and down."""
        if not self.sightings:
            return None
        scale = self.rig.pixels_per_mm(self.distance_mm or self.rig.ideal_distance_mm)
        seen = self.sightings[:2]
        x, y = (sum(each.centre[axis] for each in seen) / len(seen) - self.rig.mark[axis] for axis in (0, 1))
        return x / scale, y / scale
