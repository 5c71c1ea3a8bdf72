"""The camera's settings for the next burst, from what the last one showed."""

from dataclasses import replace

from iriscap.capture import Findings
from iriscap.config import Config
from iriscap.device.camera import Settings
from iriscap.optics import Rig
from iriscap.values import Burst

SHORTEST_EXPOSURE_US = 100
LONGEST_SHARE = 0.9
"""Of a frame's period. The LEDs switch in the rest, or else each switch would cost a frame."""
MOST_GAIN = 16.0

TOLERANCE = 1.4
"""An exposure within this factor of the best is left alone: a change spoils the burst that it lands in."""

FAR = 2.5
"""An exposure that is wrong by this factor is worth another burst."""


def resting(config: Config) -> Settings:
    """Where every attempt starts, so that one visitor's dark iris does not dazzle the next."""
    rig, gain = config.rig, config.camera.gain
    light_us = rig.exposure_us * gain if gain else rig.nominal_light_us
    return focused(_exposed(Settings(rig.exposure_us), light_us, rig), rig.ideal_distance_mm, config)


def focused(settings: Settings, distance_mm: float, config: Config) -> Settings:
    if not config.rig.motorised:
        return settings
    near_mm, far_mm = config.rig.working_range_mm
    dioptres = 1000 / min(max(distance_mm, near_mm), far_mm)
    return replace(settings, dioptres=dioptres + config.camera.lens_offset)


def far_from(asked: Settings, burst: Burst) -> bool:
    return not 1 / FAR < asked.exposure_us * asked.gain / (burst.exposure_us * burst.gain) < FAR


def following(asked: Settings, burst: Burst, findings: Findings, config: Config) -> Settings:
    if findings.distance_mm is not None:
        asked = focused(asked, findings.distance_mm, config)
    if 1 / TOLERANCE < findings.exposure_factor < TOLERANCE and not far_from(asked, burst):
        return asked
    # Scale what the burst really had: scaling a request that has yet to arrive would overshoot.
    return _exposed(asked, burst.exposure_us * burst.gain * findings.exposure_factor, config.rig)


def _exposed(settings: Settings, light_us: float, rig: Rig) -> Settings:
    """The rig's exposure is the longest that freezes a moving eye, so more light must come from gain."""
    longest_us = min(rig.exposure_us, LONGEST_SHARE * rig.frame_period_us)
    exposure_us = min(max(light_us, SHORTEST_EXPOSURE_US), longest_us)
    gain = min(max(light_us / exposure_us, 1.0), MOST_GAIN)
    return replace(settings, exposure_us=round(exposure_us), gain=gain)
