"""What can be made to go wrong with the simulated device."""

from enum import Enum


class Fault(Enum):
    """What `Bench.inject` can break."""

    RIGHT_LED_DEAD = "right_led_dead"
    LEFT_LED_DEAD = "left_led_dead"
    RIGHT_LED_STUCK = "right_led_stuck"
    LEFT_LED_STUCK = "left_led_stuck"
    LEDS_SWAPPED = "leds_swapped"
    LEDS_FLICKER = "leds_flicker"
    """A loose supply lets each frame have anything from a tenth of their light to all of it."""
    LEDS_STROBE = "leds_strobe"
    """A driver of their own lights them in every second frame alone."""
    IR_CUT_FILTER = "ir_cut_filter"
    LENS_OFF_SCALE = "lens_off_scale"
    """A motorised lens focuses 0.75 dioptres further than it is told to."""
    CAMERA_STALL = "camera_stall"
    """No frames, until the camera is opened again."""
    CAMERA_FROZEN = "camera_frozen"
    """One picture with fresh time stamps, until the camera is opened again."""
    CAMERA_UNPLUGGED = "camera_unplugged"
    LOST_FRAMES = "lost_frames"
    """Every third frame."""
    EXPOSURE_IGNORED = "exposure_ignored"
    """The sensor keeps the exposure that it has, and reports it truly."""
    BUTTON_BOUNCE = "button_bounce"
    BUTTON_STUCK = "button_stuck"
