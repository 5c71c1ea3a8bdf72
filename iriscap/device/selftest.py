"""The self-test: each check gives what it measured and, unless that is in order, the fix."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import UTC, datetime
from statistics import median

import cv2
import numpy as np

from iriscap.access import Register
from iriscap.capture.focus import WIDEST_EDGE_MM
from iriscap.capture.relief import LEAST_RELIEF, Relief, check_relief
from iriscap.device import exposure, faults
from iriscap.device.acquisition import BURSTS_FOR_A_SWAY, SIGHTINGS_OF_A_FAULT, Capture, Imager
from iriscap.device.bursts import lost_between
from iriscap.device.checks import Check, Verdict
from iriscap.device.controller import Controller
from iriscap.device.faults import CLEAN_THE_CAMERA, CLEAR_RISE, Levels
from iriscap.errors import DeviceFault, Reason, Retry
from iriscap.iris.patterns import MOST_FIXED_PATTERN, fixed_pattern, pattern_behind
from iriscap.optics import EYE_LEVEL, IRIS_DIAMETER_MM, SKIN_LEVEL

FRAMES_TIMED = 30
MOST_LOST = 3
LONGEST_DELAY_S = 0.25
FRAME_RATE_TOLERANCE, EXPOSURE_TOLERANCE = 0.05, 0.1
"""As shares of what was asked. A sensor rounds both to whole lines, which is far less."""
LIT_DARK_FRAME = 0.25
"""Of well exposed skin's light. A dark frame any brighter has sunlight or a stuck LED in it."""
LEAST_LIGHT = 0.14
"""Of the light that the rig expects. The dimmest LED and half the efficiency leave 0.35."""
SKIN_PATCH_PX, SKIN_QUANTILE = 16, 0.8
LENS_OFFSETS = np.arange(-1.5, 1.51, 0.25)
"""In dioptres, around the configured calibration."""
LENS_TOLERANCE = 0.3
"""In dioptres: just over one step of that sweep."""
OLDEST_BACKUP_DAYS = 30


def self_test(controller: Controller, register: Register, unattended: bool) -> list[Check]:
    """Unless `unattended`, someone must look into the reader meanwhile."""
    checks = [_gpio(controller)]
    try:
        with controller.testing() as imager:
            checks += _timing(imager)
            checks.append(_exposure(imager))
            checks += _optics(imager, unattended)
    except DeviceFault as fault:
        checks.append(Check.from_fault(fault))
    checks += _register(register)
    controller.fault = _fault_after(checks, controller.fault)
    return checks


def _fault_after(checks: list[Check], earlier: str | None) -> str | None:
    """A test finds broken optics as a press would, and clears only a fault that it could have found."""
    failed = [check for check in checks if check.verdict is Verdict.FAIL]
    found = (str(DeviceFault(check.measured, part=check.name, fix=check.fix)) for check in failed)
    if broken := next(filter(faults.is_optical, found), None):
        return broken
    skipped = any(check.verdict is Verdict.SKIP for check in checks)
    return earlier if failed or (skipped and earlier and faults.needs_a_face(earlier)) else None


def _gpio(controller: Controller) -> Check:
    pins, down = controller.imager.config.pins, controller.button.is_down
    measured = (
        f"pins {', '.join(str(pin) for _, pin in pins)} are claimed; the button is {'down' if down else 'up'}"
    )
    fix = f"if nobody is pressing it, wire a normally open button between pin {pins.button} and ground"
    return Check.of("GPIO", not down, measured, fix)


def _timing(imager: Imager) -> Iterator[Check]:
    rig = imager.config.rig
    previous = imager.frame()
    gaps_ns, delays_s, lost = [], [], 0
    for _ in range(FRAMES_TIMED):
        frame = imager.frame()
        delays_s.append((imager.clock.now_ns() - frame.timestamp_ns) / 1e9)
        gaps_ns.append(frame.timestamp_ns - previous.timestamp_ns)
        lost += lost_between(previous, frame)
        previous = frame
    yield Check("camera", Verdict.OK, f"rig {rig.name}, {rig.width} x {rig.height} pixels")

    period_us = sorted(gaps_ns)[FRAMES_TIMED // 4] / 1000  # Lost frames make the longer gaps.
    yield Check.of(
        "frame rate",
        abs(period_us / rig.frame_period_us - 1) < FRAME_RATE_TOLERANCE,
        f"a frame every {period_us / 1000:.1f} ms, and the rig expects {rig.frame_period_us / 1000:.1f}",
        "choose the rig of this camera, or set rig.frame_period_us to what it can do",
    )
    yield Check.of(
        "lost frames",
        lost <= MOST_LOST,
        f"{lost} of {lost + FRAMES_TIMED}, limit {MOST_LOST}",
        "reseat the camera's cable, check the power supply, and stop other heavy programs",
    )
    delay_s = median(delays_s)
    yield Check.of(
        "frame delay",
        0 <= delay_s <= LONGEST_DELAY_S,
        f"{delay_s * 1000:.0f} ms from time stamp to delivery, limits 0 and {LONGEST_DELAY_S * 1000:.0f}",
        "the camera must stamp its frames on the monotonic clock; if it does, stop other heavy programs",
    )


def _exposure(imager: Imager) -> Check:
    asked_us = imager.settings.exposure_us // 2
    imager.adjust(replace(imager.settings, exposure_us=asked_us))
    applied_us = imager.settle().exposure_us
    imager.rest()
    imager.settle()
    return Check.of(
        "exposure",
        abs(applied_us / asked_us - 1) < EXPOSURE_TOLERANCE,
        f"{asked_us} us was asked for, and the sensor reports {applied_us}",
        "update libcamera and picamera2: until then the reader cannot adapt to sunlight",
    )


def _optics(imager: Imager, unattended: bool) -> Iterator[Check]:
    if unattended:
        checks, seen = list(_judge(imager, imager.capture(), unattended)), False
    else:
        checks, seen = _await_eye(imager)
    yield from checks
    if checks[0].name in ("camera", "steady light"):  # Frozen or flickering frames tell nothing more.
        return
    yield _fixed_pattern(imager, seen)
    if seen and imager.config.rig.motorised:
        yield _lens_scale(imager)


def _fixed_pattern(imager: Imager, seen: bool) -> Check:
    """Speckle shows in the dark. Dirt shows only in the light, and only behind a face that has moved."""
    rig, name = imager.config.rig, "fixed pattern"
    eyes = [
        eye for _ in range(BURSTS_FOR_A_SWAY * seen) for eye in faults.as_filmed(imager.capture().findings)
    ]
    if (level := pattern_behind(eyes)) is not None:
        measured = f"{level:.1f} grey levels on an eye"
    else:
        darks = [imager.frame().pixels()[slice(*rig.lit_rows)] for _ in range(2)]
        level = fixed_pattern(
            darks[0], darks[1], rig.pixels_per_mm(rig.ideal_distance_mm) * IRIS_DIAMETER_MM / 2
        )
        # What counts is the harm to an iris. Near black the tone curve is steeper, and black itself clips.
        level *= rig.tone.slope(EYE_LEVEL) / rig.tone.slope(float(darks[0].mean()))
        level /= max(float(np.mean(darks[0] > 0)), 0.5)
        measured = f"{level:.1f} grey levels in the dark"
        if rig.tone.mean_light(darks[0]) > LIT_DARK_FRAME * rig.tone.to_light(SKIN_LEVEL):
            return Check(name, Verdict.SKIP, f"{measured}, but daylight may show a still scene")
    return Check.of(
        name, level <= MOST_FIXED_PATTERN, f"{measured}, limit {MOST_FIXED_PATTERN:g}", CLEAN_THE_CAMERA
    )


def _judge(imager: Imager, capture: Capture, unattended: bool) -> Iterator[Check]:
    rig, pins = imager.config.rig, imager.config.pins
    if fault := faults.frozen(capture.burst, rig):
        yield Check.from_fault(fault)
        return
    levels = Levels.of(capture.burst, rig)
    if fault := faults.flickering(capture.burst, rig):
        yield Check.from_fault(fault, "steady light")
        return
    for side, rise in (("right", levels.right), ("left", levels.left)):
        if fault := faults.not_switching(side, levels, pins):
            yield Check.from_fault(fault)
        else:
            verdict = Verdict.OK if levels.best >= CLEAR_RISE else Verdict.SKIP
            yield Check(
                f"{side} LED",
                verdict,
                f"it gives {rise:.0%} of the usual light, and the dark frame has {levels.dark:.0%}",
            )
    if unattended:
        yield Check(
            "eye", Verdict.SKIP, "infrared, the LEDs' order and focus need someone to look into the reader"
        )
        return
    yield _infrared(imager, capture, levels)
    if fault := faults.in_wrong_order(capture.findings, pins):
        yield Check.from_fault(fault, "LED order")
    elif capture.findings.eyes:
        yield Check("LED order", Verdict.OK, "each glint follows its own LED")
    if relief := capture.findings.relief:
        yield _relief(relief)
    yield _focus(imager, capture)


def _await_eye(imager: Imager) -> tuple[list[Check], bool]:
    """The checks of one capture, and whether it saw someone.

    It is the first with an eye or a lasting fault, or else the last in which someone was seen.
    """
    config, clock = imager.config, imager.clock
    deadline_ns = clock.now_ns() + round(config.access.attempt_s * 1e9)
    sightings, seen = 0, None
    while True:
        capture = imager.capture()
        sightings = sightings + 1 if imager.fault_in(capture) else 0
        judged = list(_judge(imager, capture, unattended=False)), capture.findings.distance_mm is not None
        if not sightings:  # A fault would mislead it.
            imager.adapt(capture)
        sharp = any(not eye.flaw for eye in capture.findings.eyes)
        usable = sharp and not exposure.far_from(imager.settings, capture.burst)
        if sightings >= SIGHTINGS_OF_A_FAULT or (usable and not sightings):
            return judged
        if capture.findings.distance_mm is not None:
            seen = judged
        del capture  # Or two bursts would be in memory while the next is taken.
        if clock.now_ns() >= deadline_ns:
            return seen or judged


def _infrared(imager: Imager, capture: Capture, levels: Levels) -> Check:
    """The light that skin sends back, beside what the rig's figures lead one to expect."""
    rig, burst = imager.config.rig, capture.burst
    distance_mm = capture.findings.distance_mm or rig.ideal_distance_mm
    found_e, expected_e = _skin_electrons(capture), rig.skin_electrons(distance_mm)
    share = found_e / expected_e
    measured = (
        f"skin at {distance_mm:.0f} mm gives a pixel {found_e:.0f} electrons "
        f"in {rig.exposure_us / 1000:g} ms, and the model expects {expected_e:.0f}"
    )
    if share >= LEAST_LIGHT:
        fix = f"set rig.efficiency = {min(rig.efficiency * share, 1):.2g}, so that presses start well exposed"
        near = 1 / exposure.FAR < share < exposure.FAR
        if near or not capture.findings.eyes:  # Only a living eye proves that this is skin, and how far away.
            return Check("infrared", Verdict.OK, measured)
        return Check("infrared", Verdict.WARN, measured, fix)
    if levels.dark * rig.nominal_light_us / (burst.exposure_us * burst.gain) > LIT_DARK_FRAME:
        fix = "the dark frame is lit: shade the reader, and see that the LEDs are not both stuck on"
    else:
        fix = "look into the reader; if you did, take the infrared-cut filter out, or check the LEDs' supply"
    return Check("infrared", Verdict.FAIL, measured, fix)


def _skin_electrons(capture: Capture) -> float:
    """What the two LEDs add on average, in the rig's exposure time. Skin is the brighter part of the band."""
    rig, burst, frames = capture.findings.rig, capture.burst, capture.findings.frames
    right, dark, left = (
        rig.tone.to_light(
            cv2.blur(frame[slice(*rig.band)], (SKIN_PATCH_PX,) * 2)[::SKIN_PATCH_PX, ::SKIN_PATCH_PX]
        )
        for frame in (frames.right, frames.dark, frames.left)
    )
    light = max(float(np.quantile((right + left) / 2 - dark, SKIN_QUANTILE)), 0)
    return light / 255 * rig.full_well_e * rig.exposure_us / (burst.exposure_us * burst.gain)


def _relief(relief: Relief) -> Check:
    try:
        check_relief(relief)
    except Retry as retry:
        fix = "show your own face, not a picture; if you did, uncover it from brow to cheek and hold still"
        return Check("relief", Verdict.FAIL, str(retry), fix)
    measured = (
        f"{relief.strength:.3f} around the eye, with noise of {relief.noise:.3f}; {LEAST_RELIEF} is needed"
    )
    return Check("relief", Verdict.OK, measured)


def _focus(imager: Imager, capture: Capture) -> Check:
    findings, rig = capture.findings, imager.config.rig
    near_mm, far_mm = rig.working_range_mm
    flaws = [eye.flaw for eye in findings.eyes if eye.flaw and eye.flaw.reason is Reason.OUT_OF_FOCUS]
    retry = findings.retry or next(iter(flaws), None)
    if retry is None or (findings.relief and not flaws):  # Relief is measured only past the focus gate.
        measured = (
            f"edges {findings.edge_mm:.2f} mm wide at {findings.distance_mm:.0f} mm, limit {WIDEST_EDGE_MM}"
        )
        return Check("focus", Verdict.OK, measured)
    if retry.reason is not Reason.OUT_OF_FOCUS:
        fix = f"mend any fault above, and look into the reader from {near_mm:.0f} to {far_mm:.0f} mm"
    elif rig.motorised:
        fix = "calibrate the lens, as below"
    else:
        fix = f"focus the lens on an eye at {rig.ideal_distance_mm:.0f} mm, under the infrared LEDs"
    return Check("focus", Verdict.FAIL, str(retry), fix)


def _lens_scale(imager: Imager) -> Check:
    """Sweep the lens around where the glints' distance puts it, and see where the eye is sharpest."""
    start, configured = imager.settings, imager.config.camera.lens_offset
    assert start.dioptres is not None
    edges_mm = []
    for offset in LENS_OFFSETS:
        imager.adjust(replace(start, dioptres=start.dioptres + float(offset)))
        imager.settle()
        edges_mm.append(imager.capture().findings.edge_mm or np.inf)
    best = float(LENS_OFFSETS[np.argmin(edges_mm)])
    return Check.of(
        "lens scale",
        abs(best) <= LENS_TOLERANCE,
        f"sharpest {best:+.2f} dioptres from where the lens is driven, limit {LENS_TOLERANCE}",
        f"set camera.lens_offset = {configured + best:.2f}",
    )


def _register(register: Register) -> Iterator[Check]:
    health = register.check()
    measured = " ".join(health.problems) or f"{health.people} enrolled, and every record is whole"
    yield Check.of("register", not health.problems, measured, "mend the cause, or run `iriscap repair`")
    if health.last_backup is None:
        fresh, measured = not health.people, "none has been made"
    else:
        days = (datetime.now(UTC) - health.last_backup).days
        fresh = not health.changed_since_backup and days <= OLDEST_BACKUP_DAYS
        measured = (
            f"{days} days old{', and people have changed since' if health.changed_since_backup else ''}"
        )
    fix = "make one under Settings in the console, or run `iriscap backup`"
    yield Check.of("backup", fresh, measured, fix, Verdict.WARN)
