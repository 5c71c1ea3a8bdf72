"""One site's way through the stages, cheapest first: to an eye, to a refusal, or to nothing."""

from dataclasses import dataclass, replace

from iriscap.capture import gates, liveness
from iriscap.capture.cascade import STAGES_NEEDED, stages_passed
from iriscap.capture.findings import Sighting
from iriscap.capture.focus import edge_width
from iriscap.capture.frames import Frames, Pixel, Point
from iriscap.capture.glints import Pair, find_pair
from iriscap.capture.limits import Limits
from iriscap.capture.portrait import portrait
from iriscap.capture.registration import STILL, Patch, Shift
from iriscap.capture.stopwatch import Stopwatch
from iriscap.errors import Reason, Retry
from iriscap.iris import crop_eye, locate_near
from iriscap.optics import IRIS_DIAMETER_MM, PUPIL_DIAMETERS_MM, Rig
from iriscap.values import Circle, Grey, Span

IRIS_SEARCH: Span = (0.55, 1.7)
"""Times the radius expected. Wide, or the circle found would agree with the glints whatever they were."""
WEAK_AMBIENT = 0.15
"""Below this share of the light, taking the dark frame off would add more noise than it removes."""
UNKNOWN_SCALES = (1.0, 0.65, 1.5)


@dataclass(frozen=True)
class Scrutiny:
    frames: Frames
    rig: Rig
    limits: Limits
    watch: Stopwatch

    def sight(self, site: Pixel, *, glints_needed: bool) -> Sighting | None:
        """None if no eye is there, living or not."""
        patch = Patch(self.frames.right, site, self.limits)
        shift = patch.shift_to(Patch(self.frames.left, site, self.limits))
        self.watch.lap("registration")
        registered = shift.likeness >= gates.LEAST_LIKENESS
        pair = find_pair(self.frames, site, shift, self.limits) if registered else None
        self.watch.lap("glints")
        if pair is None and glints_needed:
            return None

        sighting = Sighting(pair.middle if pair else site, shift, patch.level, pair)
        if pair:
            sighting.distance_mm = self.rig.distance_mm(abs(pair.spacing))
        scale = self._scale_of_eye(sighting)
        self.watch.lap("cascade")
        if scale is None:
            return None
        try:
            self._pass_gates(sighting, patch, scale)
            if pair:
                self._accept(sighting, pair, site, patch, scale)
            else:
                self._explain_missing_glints(sighting, scale)
        except Retry as retry:
            sighting.retry = retry.with_traceback(None)
        self.watch.lap("gates")
        return None if sighting.retry and sighting.retry.reason is Reason.NO_EYE else sighting

    def _scale_of_eye(self, sighting: Sighting) -> float | None:
        """The scale at which the cascade sees an eye. One of the wrong size for its glints is still an eye."""
        scales = [factor * self.limits.scale for factor in UNKNOWN_SCALES]
        if sighting.distance_mm:
            scales = [self.rig.pixels_per_mm(sighting.distance_mm)]
        for scale in scales:
            if stages_passed(self.frames.right, sighting.centre, scale) == STAGES_NEEDED:
                return scale
        return None

    def _pass_gates(self, sighting: Sighting, patch: Patch, scale: float) -> None:
        sighting.speed_mm_s = gates.speed_mm_s(sighting.shift, 2, scale, self.rig)
        sighting.edge_mm = edge_width(patch, self.limits) / scale
        gates.check_position(sighting.centre, scale, self.rig)
        gates.check_exposure(self.frames, sighting.centre, scale)
        if sighting.distance_mm:
            gates.check_distance(sighting.distance_mm, self.rig)
        gates.check_motion(sighting.shift, sighting.speed_mm_s)
        if sighting.distance_mm:
            gates.check_focus(sighting.edge_mm, sighting.distance_mm, self.rig)
        self.watch.lap("gates")

    def _accept(self, sighting: Sighting, pair: Pair, site: Pixel, patch: Patch, scale: float) -> None:
        radius = scale * IRIS_DIAMETER_MM / 2
        share = liveness.led_share(self.frames, Circle(*pair.middle, radius))
        ambient = 1 - share > WEAK_AMBIENT
        shifts = self._shifts(site, patch, sighting.shift, scale, ambient)
        self.watch.lap("registration")
        largest = min(IRIS_SEARCH[1] * radius, 1.1 * self.rig.iris_radii_px(self.rig.working_range_mm[0])[1])
        useful = share >= liveness.LEAST_USEFUL_LED_SHARE
        image, (x, y) = portrait(self.frames, shifts, pair.middle, largest, ambient and useful)
        self.watch.lap("portrait")
        pupil, iris = _circles(
            image, (pair.middle[0] - x, pair.middle[1] - y), (IRIS_SEARCH[0] * radius, largest)
        )
        sighting.pupil, sighting.iris = pupil.moved(x, y), iris.moved(x, y)
        eye = crop_eye(image, pupil, iris)
        self.watch.lap("circles")
        liveness.check_lit_by_leds(share)
        liveness.check_sequence(self.frames, pair, shifts)
        liveness.check_cornea(pair, sighting.iris, self.rig)
        sighting.eye = replace(
            eye,
            origin=(eye.origin[0] + x, eye.origin[1] + y),
            pupil=sighting.pupil,
            iris=sighting.iris,
            distance_mm=sighting.distance_mm,
            glints=(pair.right, pair.left),
            live=True,
        )
        self.watch.lap("liveness")

    def _shifts(self, site: Pixel, patch: Patch, to_left: Shift, scale: float, ambient: bool) -> list[Shift]:
        """From the second frame to each of the five."""
        left = round(site[0] + to_left.x), round(site[1] + to_left.y)
        to_first = patch.shift_to(Patch(self.frames.first, site, self.limits))
        onward = patch.shift_to(Patch(self.frames.last, left, self.limits))
        for shift in (to_first, onward):
            # A hand's speed was measured over two frames; over one it varies more.
            gates.check_motion(shift, gates.speed_mm_s(shift, 1, scale, self.rig), leeway=2)
        to_last = onward._replace(x=onward.x + left[0] - site[0], y=onward.y + left[1] - site[1])
        to_dark = patch.shift_to(Patch(self.frames.dark, site, self.limits)) if ambient else None
        if to_dark is None or to_dark.likeness < gates.LEAST_LIKENESS:
            to_dark = Shift(to_left.x / 2, to_left.y / 2, 0)
        return [to_first, STILL, to_dark, to_left, to_last]

    def _explain_missing_glints(self, sighting: Sighting, scale: float) -> None:
        """An eye without a pair is called a forgery only when no innocent cause is left."""
        radius = self.limits.scale * IRIS_DIAMETER_MM / 2
        pupil, iris = _circles(self.frames.right, sighting.centre, (0.45 * radius, 1.9 * radius))
        self.watch.lap("circles")
        sighting.pupil, sighting.iris = pupil, iris
        sighting.distance_mm = self.rig.ideal_distance_mm * radius / iris.radius
        sighting.edge_mm = (sighting.edge_mm or 0) * scale / self.rig.pixels_per_mm(sighting.distance_mm)
        gates.check_distance(sighting.distance_mm, self.rig, tolerance=1.08)
        gates.check_focus(sighting.edge_mm, sighting.distance_mm, self.rig)
        gates.check_glints_could_show(self.frames, pupil, iris, sighting.shift)
        raise Retry(Reason.NOT_LIVE, "glints that follow the LEDs", 0, 2)


def _circles(image: Grey, near: Point, iris_radii: Span) -> tuple[Circle, Circle]:
    least, most = (
        radius * pupil / IRIS_DIAMETER_MM
        for radius, pupil in zip(iris_radii, PUPIL_DIAMETERS_MM, strict=True)
    )
    return locate_near(image, *near, (least, most), iris_radii)
