"""What the status LED and the buzzer can say."""

from enum import Enum

from iriscap.errors import Reason

SHORT, LONG, HELD = 0.06, 0.24, 0.8
GAP_S = 0.06
"""Between the pulses of one signal."""
PAUSE_S = 0.2
"""Between one signal and the next."""


class Signal(Enum):
    """Each value is the signal's pulses, in seconds."""

    NO_EYE = (SHORT,)
    CLOSER = (SHORT, SHORT)
    FURTHER = (LONG,)
    OFF_CENTRE = (SHORT, SHORT, SHORT)
    HOLD_STILL = (SHORT, LONG)
    TOO_BRIGHT = (LONG, SHORT)
    EYE_HIDDEN = (SHORT, LONG, SHORT)
    ENROLLING = (LONG, LONG)
    ACCEPTED = (HELD,)
    DENIED = (LONG, LONG, LONG)
    LOCKED_OUT = (HELD, HELD)
    FAULT = (SHORT,) * 8


_HINTS = {
    Reason.CLOSER: Signal.CLOSER,
    Reason.FURTHER: Signal.FURTHER,
    Reason.OFF_CENTRE: Signal.OFF_CENTRE,
    Reason.OFF_AXIS: Signal.OFF_CENTRE,
    Reason.TOO_BRIGHT: Signal.TOO_BRIGHT,
    Reason.GLARE: Signal.EYE_HIDDEN,
    Reason.EYE_COVERED: Signal.EYE_HIDDEN,
    Reason.NO_EYE: Signal.NO_EYE,
    Reason.NOT_LIVE: Signal.NO_EYE,  # A forger gets no coaching.
}


def hint_for(reason: Reason) -> Signal:
    return _HINTS.get(reason, Signal.HOLD_STILL)
