"""One site's way through the stages, cheapest first: to an eye, to a refusal, or to nothing."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import NoReturn

from iriscap.capture import cascade, gates, liveness
from iriscap.capture.boundaries import Boundaries, check_anatomy, find_boundaries, pupil_seen
from iriscap.capture.findings import Sighting
from iriscap.capture.focus import edge_width_mm
from iriscap.capture.frames import LEFT, Frames, Pixel
from iriscap.capture.glints import Pair, find_pair, is_two_still_dots
from iriscap.capture.limits import Limits
from iriscap.capture.portrait import portrait
from iriscap.capture.registration import STILL, Patch, Shift
from iriscap.capture.relief import check_relief, measure_relief
from iriscap.capture.sites import is_flat_and_dark
from iriscap.capture.stopwatch import Stopwatch
from iriscap.errors import Reason, Retry
from iriscap.iris import crop_eye
from iriscap.optics import IRIS_DIAMETER_MM, Rig
from iriscap.values import Circle, Grey

IRIS_RADIUS_MM = IRIS_DIAMETER_MM / 2
AS_WIDE_AS_GLARE = 2.4
"""Times the widest working spacing. Such a pair may be a very near eye's, or a spectacle lens's."""
UNKNOWN_SCALES = (1.0, 0.7, 1.4)
"""Times the scale at the ideal distance: with the cascade's own range, every distance that visitors try."""


@dataclass(frozen=True)
class Scrutiny:
    frames: Frames
    rig: Rig
    limits: Limits
    watch: Stopwatch

    def from_glint(self, site: Pixel) -> Sighting | None:
        """The eye at a bright point, if a pair of glints is there."""
        patch, sighting = self._register(site)
        if sighting.pair is None:
            return self._blink(sighting, patch)
        stages = cascade.stages_passed(self.frames.right, sighting.centre, self._scale(sighting.pair))
        self.watch.lap("cascade")
        if stages < cascade.PLAUSIBLE:
            return None
        doubtful = (
            stages < cascade.SURE
            or not patch.in_shadow(sighting.centre, sighting.pair.diameter / 2)
            or abs(sighting.pair.spacing) > AS_WIDE_AS_GLARE * self.limits.working_spacings[1]
        )
        with self._noting_refusal(sighting):
            self._accept(sighting, sighting.pair, patch, doubtful=doubtful)
        # No hint is better than one about a spectacle rim.
        return None if sighting.reason is Reason.NO_EYE or (doubtful and sighting.retry) else sighting

    def from_pupil(self, site: Pixel) -> Sighting | None:
        """The eye at a dark disc, wherever it is and whether or not it has glints."""
        scale = self._scale_of_eye_at(site, self.frames.right)
        if scale is None:
            return None
        try:
            found = find_boundaries(self.frames.right, site, scale * IRIS_RADIUS_MM)
            check_anatomy(found, doubtful=True)
        except Retry:
            return None
        finally:
            self.watch.lap("circles")
        patch, sighting = self._register((round(found.pupil.x), round(found.pupil.y)))
        sighting.pupil, sighting.iris = found.pupil, found.iris
        with self._noting_refusal(sighting):
            if sighting.pair and self._could_be_on_cornea(sighting.pair, found.iris):
                self._accept(sighting, sighting.pair, patch, doubtful=True)
            else:
                sighting.centre, sighting.pair = patch.site, None
                self._explain_missing_glints(sighting, patch, found)
        return sighting

    def from_outline(self, site: Pixel) -> Sighting | None:
        """An eye that only the cascade can make out, if light or movement is the reason."""
        patch = Patch(self.frames.right, site, self.limits)
        shift = patch.shift_to(Patch(self.frames.left, site, self.limits))
        sighting, scale = Sighting(site, shift, patch.level), self.limits.scale
        with self._noting_refusal(sighting):
            gates.check_exposure(self.frames, site, scale)
            gates.check_glare(self.frames, site, shift, scale, gates.GLARE_THAT_HIDES_A_PUPIL)
            gates.check_motion(shift, gates.speed_mm_s(shift, 2, scale, self.rig))
        views = (self.frames.right, self.frames.left)
        explained = sighting.retry and any(self._scale_of_eye_at(site, view) for view in views)
        return sighting if explained else None

    def _blink(self, sighting: Sighting, patch: Patch) -> Sighting | None:
        """An open eye that is gone two frames later, though no glare hides it."""
        scale = self.limits.scale
        if (
            sighting.shift.trusted
            or sighting.shift.dazzled
            or not is_flat_and_dark(self.frames.right, patch.site, self.limits)
        ):
            return None
        stages = cascade.stages_passed(self.frames.right, patch.site, scale)
        self.watch.lap("cascade")
        if stages < cascade.SURE:
            return None
        with self._noting_refusal(sighting):
            gates.check_motion(sighting.shift, 0)
        return sighting

    def _could_be_on_cornea(self, pair: Pair, iris: Circle) -> bool:
        size = self._scale(pair) * IRIS_RADIUS_MM / iris.radius
        return math.dist(pair.middle, (iris.x, iris.y)) < iris.radius and 3 / 4 < size < 4 / 3

    def _scale_of_eye_at(self, site: Pixel, frame: Grey) -> float | None:
        scales = (factor * self.limits.scale for factor in UNKNOWN_SCALES)
        seen = (each for each in scales if cascade.stages_passed(frame, site, each) == cascade.SURE)
        scale = next(seen, None)
        self.watch.lap("cascade")
        return scale

    @contextmanager
    def _noting_refusal(self, sighting: Sighting) -> Iterator[None]:
        try:
            yield
        except Retry as retry:
            sighting.retry = retry.with_traceback(None)  # Its traceback would keep the frames alive.
            self.watch.lap("gates")

    def _scale(self, pair: Pair) -> float:
        return self.rig.pixels_per_mm(self.rig.distance_mm(abs(pair.spacing)))

    def _explain_missing_glints(self, sighting: Sighting, patch: Patch, found: Boundaries) -> NoReturn:
        """An eye without a pair is called a forgery only when no innocent cause is left."""
        gates.check_open(pupil_seen(self.frames.right, found.pupil))
        scale = found.iris.radius / IRIS_RADIUS_MM
        self._pass_gates(sighting, patch, scale)
        self._shifts(patch, sighting.shift, scale)  # A blink may have begun or ended.
        liveness.check_lit_by_leds(liveness.led_share(self.frames, found.iris))
        gates.check_glare(self.frames, sighting.centre, sighting.shift, scale, gates.GLARE_THAT_HIDES_A_GLINT)
        raise Retry(Reason.NOT_LIVE, "glints that follow the LEDs", 0, 2)

    def _register(self, site: Pixel) -> tuple[Patch, Sighting]:
        right, left = (Patch(frame, site, self.limits) for frame in (self.frames.right, self.frames.left))
        shift = right.shift_to(left)
        self.watch.lap("registration")
        pair = find_pair(self.frames, site, shift, self.limits) if shift.trusted else None
        if pair and self._could_be_misalignment(pair, shift, right, left):
            pair = None
        self.watch.lap("glints")
        return right, Sighting(pair.middle if pair else site, shift, right.level, pair)

    def _could_be_misalignment(self, pair: Pair, shift: Shift, right: Patch, left: Patch) -> bool:
        """A registration that is a few pixels out turns white dots into a pair, and glare can put it out."""
        if pair.spacing < self.limits.working_spacings[0]:
            return False  # It can give a hint, but never an eye.
        if shift.dazzled and is_two_still_dots(self.frames, pair, shift, self.limits):
            return True
        return not right.rules_out(left, shift, pair.spacing)

    def _pass_gates(self, sighting: Sighting, patch: Patch, scale: float) -> None:
        rough = sighting.pair is None
        sighting.distance_mm = distance_mm = self.rig.pixels_per_mm(1) / scale
        sighting.speed_mm_s = gates.speed_mm_s(sighting.shift, 2, scale, self.rig)
        gates.check_band(sighting.centre, scale, self.rig)
        gates.check_distance(distance_mm, self.rig, rough=rough)
        gates.check_whole_iris(sighting.centre, scale, self.rig)
        gates.check_exposure(self.frames, sighting.centre, scale)
        gates.check_motion(sighting.shift, sighting.speed_mm_s)
        sighting.edge_mm = edge_width_mm(patch, sighting.pair, scale)
        # A blur that would do for matching may be what has hidden the glints.
        gates.check_focus(sighting.edge_mm, distance_mm, self.rig, leeway=0.7 if rough else 1)
        self.watch.lap("gates")

    def _accept(self, sighting: Sighting, pair: Pair, patch: Patch, *, doubtful: bool) -> None:
        scale = self._scale(pair)
        self._pass_gates(sighting, patch, scale)
        radius = scale * IRIS_RADIUS_MM
        share = liveness.led_share(self.frames, Circle(*pair.middle, radius))
        ambient = share >= liveness.LEAST_USEFUL_LED_SHARE
        shifts = self._shifts(patch, sighting.shift, scale)
        self.watch.lap("registration")
        image, (x, y) = portrait(self.frames, shifts, pair.middle, radius, less_ambient=ambient)
        self.watch.lap("portrait")
        found = find_boundaries(image, (pair.middle[0] - x, pair.middle[1] - y), radius)
        check_anatomy(found, doubtful=doubtful)
        sighting.pupil, sighting.iris = found.pupil.moved(x, y), found.iris.moved(x, y)
        self.watch.lap("circles")
        liveness.check_lit_by_leds(share)
        liveness.check_sequence(self.frames, pair, shifts)
        liveness.check_cornea(pair, sighting.iris, self.rig)
        liveness.check_not_chance(self.frames, shifts[LEFT], pair, sighting.pupil, sighting.iris)
        self.watch.lap("liveness")
        led_angle = self.rig.led_spacing_mm / self.rig.distance_mm(pair.spacing)
        sighting.relief = measure_relief(self.frames, shifts, sighting.iris, led_angle)
        self.watch.lap("relief")
        check_relief(sighting.relief)
        eye = crop_eye(image, found.pupil, found.iris)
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

    def _shifts(self, patch: Patch, to_left: Shift, scale: float) -> list[Shift]:
        """From the second frame to each of the five."""
        x, y = round(to_left.x), round(to_left.y)
        to_first = patch.shift_to(Patch(self.frames.first, patch.site, self.limits))
        onward = patch.shift_to(Patch(self.frames.last, (patch.site[0] + x, patch.site[1] + y), self.limits))
        for shift in (to_first, onward):
            # The limit is for a speed measured over two frames; over one it varies more.
            gates.check_motion(shift, gates.speed_mm_s(shift, 1, scale, self.rig), leeway=2)
        to_dark = Shift(to_left.x / 2, to_left.y / 2, 0)
        return [to_first, STILL, to_dark, to_left, onward._replace(x=onward.x + x, y=onward.y + y)]
