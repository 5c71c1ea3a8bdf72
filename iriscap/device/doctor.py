"""The self-test: each check gives what it measured and, unless that is in order, the fix."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import UTC, datetime
from statistics import median

from iriscap.access import Register
from iriscap.device.checks import Check, Verdict
from iriscap.device.controller import Controller
from iriscap.device.imager import Imager
from iriscap.device.optical_checks import optical_checks
from iriscap.device.sequencer import lost_between
from iriscap.errors import DeviceFault

FRAMES_TIMED = 30
MOST_LOST = 3
LONGEST_DELAY_S = 0.25
OLDEST_BACKUP_DAYS = 30


def self_test(controller: Controller, register: Register, unattended: bool) -> list[Check]:
    """Unless `unattended`, someone must look into the reader meanwhile."""
    checks = [_gpio(controller)]
    try:
        with controller.testing() as imager:
            checks += _timing(imager)
            checks.append(_exposure(imager))
            checks += optical_checks(imager, unattended)
    except DeviceFault as fault:
        checks.append(Check.from_fault(fault))
    return [*checks, *_register(register)]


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
        abs(period_us / rig.frame_period_us - 1) < 0.05,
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
    asked_us = imager.config.rig.exposure_us // 2
    imager.adjust(replace(imager.settings, exposure_us=asked_us))
    applied_us = imager.settle().exposure_us
    imager.rest()
    imager.settle()
    return Check.of(
        "exposure",
        abs(applied_us / asked_us - 1) < 0.1,
        f"{asked_us} us was asked for, and the sensor reports {applied_us}",
        "update libcamera and picamera2: until then the reader cannot adapt to sunlight",
    )


def _register(register: Register) -> Iterator[Check]:
    health = register.check()
    measured = " ".join(health.problems) or f"{health.people} enrolled, and every record is whole"
    yield Check.of("register", not health.problems, measured, "mend the cause, or run `iriscap restore`")
    if health.last_backup is None:
        fresh, measured = not health.people, "none has been made"
    else:
        days = (datetime.now(UTC) - health.last_backup).days
        fresh = not health.changed_since_backup and days <= OLDEST_BACKUP_DAYS
        measured = (
            f"{days} days old{', and people have changed since' if health.changed_since_backup else ''}"
        )
    yield Check.of("backup", fresh, measured, "run `iriscap backup`", Verdict.WARN)
