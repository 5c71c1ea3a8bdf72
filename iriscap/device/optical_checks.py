"""The part of the self-test that looks at pictures: the LEDs, the infrared filter and the focus."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from iriscap.capture.focus import WIDEST_EDGE_MM
from iriscap.device import wiring
from iriscap.device.checks import Check, Verdict
from iriscap.device.fixed_pattern import fixed_pattern
from iriscap.device.imager import SIGHTINGS_OF_A_FAULT, Imager, Look
from iriscap.device.wiring import CLEAR_RISE, Levels
from iriscap.errors import Reason

LENS_OFFSETS = np.arange(-1.5, 1.51, 0.25)
"""In dioptres, around the configured calibration."""
LENS_TOLERANCE = 0.3


def optical_checks(imager: Imager, unattended: bool) -> Iterator[Check]:
    """Only one look is held at a time: two bursts of a large sensor do not fit a small board."""
    if unattended:
        checks, seen = list(_judge(imager, imager.look(), unattended)), False
    else:
        checks, seen = _await_eye(imager)
    yield from checks
    if checks[0].name == "camera":  # It is frozen.
        return
    yield fixed_pattern(imager, unattended=not seen)
    if seen and imager.config.rig.motorised:
        yield _lens_scale(imager)


def _judge(imager: Imager, look: Look, unattended: bool) -> Iterator[Check]:
    rig, pins = imager.config.rig, imager.config.pins
    if fault := wiring.frozen(look.burst, rig):
        yield Check.from_fault(fault)
        return
    levels = Levels.of(look.burst, rig)
    for side, rise in (("right", levels.right), ("left", levels.left)):
        if fault := wiring.not_switching(side, levels, pins):
            yield Check.from_fault(fault)
        else:
            verdict = Verdict.OK if levels.best >= CLEAR_RISE else Verdict.SKIP
            yield Check(
                f"{side} LED", verdict, f"it adds {rise:.1f} grey levels to a dark frame of {levels.dark:.1f}"
            )
    if unattended:
        yield Check(
            "eye", Verdict.SKIP, "infrared, the LEDs' order and focus need someone to look into the reader"
        )
        return
    yield _infrared(imager, look, levels)
    if fault := wiring.in_wrong_order(look.findings, pins):
        yield Check.from_fault(fault, "LED order")
    elif look.findings.eyes:
        yield Check("LED order", Verdict.OK, "each glint follows its own LED")
    yield _focus(imager, look)


def _await_eye(imager: Imager) -> tuple[list[Check], bool]:
    """The checks of one look, and whether it saw someone.

    It is the first with an eye or a lasting fault, or else the last in which someone was seen.
    """
    config, clock = imager.config, imager.clock
    deadline_ns = clock.now_ns() + round(config.access.attempt_s * 1e9)
    sightings, seen = 0, None
    while True:
        look = imager.look()
        sightings = (
            sightings + 1 if wiring.fault_in(look.burst, look.findings, config.rig, config.pins) else 0
        )
        judged = list(_judge(imager, look, unattended=False)), look.findings.distance_mm is not None
        if sightings >= SIGHTINGS_OF_A_FAULT or (look.findings.eyes and not sightings):
            return judged
        if look.findings.distance_mm is not None:
            seen = judged
        if clock.now_ns() >= deadline_ns:
            return seen or judged
        imager.adapt(look)
        del look


def _infrared(imager: Imager, look: Look, levels: Levels) -> Check:
    config, burst = imager.config, look.burst
    # Gain can make up for a filter, at the price of noise, so take it out again.
    rise = levels.best * config.rig.exposure_us * config.camera.gain / (burst.exposure_us * burst.gain)
    if levels.dark > 4 * CLEAR_RISE:
        fix = "the dark frame is lit: shade the reader, and see that the LEDs are not both stuck on"
    else:
        fix = "look into the reader; if you did, take the infrared-cut filter out, or check the LEDs' supply"
    measured = f"an LED adds {rise:.1f} grey levels at the usual exposure, and {CLEAR_RISE:.0f} are needed"
    return Check.of("infrared", rise >= CLEAR_RISE, measured, fix)


def _focus(imager: Imager, look: Look) -> Check:
    findings, rig = look.findings, imager.config.rig
    near_mm, far_mm = rig.working_range_mm
    if findings.retry is None:
        measured = (
            f"edges {findings.edge_mm:.2f} mm wide at {findings.distance_mm:.0f} mm, limit {WIDEST_EDGE_MM}"
        )
        return Check("focus", Verdict.OK, measured)
    if findings.retry.reason is not Reason.OUT_OF_FOCUS:
        fix = f"mend any fault above, and look into the reader from {near_mm:.0f} to {far_mm:.0f} mm"
    elif rig.motorised:
        fix = "calibrate the lens, as below"
    else:
        fix = f"focus the lens on an eye at {rig.ideal_distance_mm:.0f} mm, under the infrared LEDs"
    return Check("focus", Verdict.FAIL, str(findings.retry), fix)


def _lens_scale(imager: Imager) -> Check:
    """Sweep the lens around where the glints' distance puts it, and see where the eye is sharpest."""
    start, configured = imager.settings, imager.config.camera.lens_offset
    assert start.dioptres is not None
    edges_mm = []
    for offset in LENS_OFFSETS:
        imager.adjust(replace(start, dioptres=start.dioptres + float(offset)))
        imager.settle()
        edges_mm.append(imager.look().findings.edge_mm or np.inf)
    best = float(LENS_OFFSETS[np.argmin(edges_mm)])
    return Check.of(
        "lens scale",
        abs(best) <= LENS_TOLERANCE,
        f"sharpest {best:+.2f} dioptres from where the lens is driven, limit {LENS_TOLERANCE}",
        f"set camera.lens_offset = {configured + best:.2f}",
    )
