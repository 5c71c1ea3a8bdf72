"""The three kinds of failure. "No match" is none of them: it is a result."""

from enum import Enum


class Error(Exception):
    """The base of every failure that iriscap raises on purpose."""


class Reason(Enum):
    """Why a capture or an image was refused. Each value is the hint for the person."""

    NO_EYE = "No eye was seen: look at the camera"
    CLOSER = "Come closer"
    FURTHER = "Move further away"
    OFF_CENTRE = "Centre your eye on the mark"
    HOLD_STILL = "Hold still"
    OUT_OF_FOCUS = "The eye is out of focus: move slowly closer or further"
    TOO_BRIGHT = "Too bright: shade the reader from the sun"
    LOW_CONTRAST = "The iris shows too little contrast: light it with near infrared"
    INTERFERENCE = "The image has speckle or dirt: clean the window, and check the camera and its supply"
    PIXELATED = "The iris is pixelated or compressed too hard: use the original picture"
    OVERLAID = "A pattern lies over the iris: take out printed contact lenses, and turn away from windows"
    GLARE = "Glare hides the eye: tilt your head or take off your glasses"
    EYE_COVERED = "Open your eye wide"
    PUPIL_SIZE = "The pupil is too wide or too narrow: wait a moment in ordinary light"
    OFF_AXIS = "Look straight at the camera"
    SAMPLES_DISAGREE = "The samples do not show the same eye: try again"
    TWO_PEOPLE = "These eyes are not those of one upright face: look into the reader one at a time"
    NOT_LIVE = "This looks like a photo or a screen, not a living eye"


class Retry(Error):
    """The person can fix it. The message gives the hint, the measured value and its limit."""

    def __init__(
        self, reason: Reason, metric: str, value: float, limit: float, advice: str = "", hint: str = ""
    ) -> None:
        super().__init__(reason, metric, value, limit)
        self.reason = reason
        self.metric = metric
        self.value = value
        self.limit = limit
        self.advice = advice
        """Whole sentences that say more than the hint does, if any."""
        self.hint = hint or reason.value
        """What to tell the person: the reason's own words, or more exact ones such as "Move up"."""

    def __str__(self) -> str:
        measured = f"{self.metric}: {self.value:.4g}, limit {self.limit:.4g}"
        return f"{self.hint} ({measured}). {self.advice}".rstrip()


class BadInput(Error, ValueError):
    """The caller must fix it. The message names the file or the argument."""


class Duplicate(BadInput):
    """An eye that is to be enrolled is already enrolled under another name."""

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.name = name
        """That other name."""

    def __str__(self) -> str:
        return f"This eye is already enrolled as {self.name}."


class DeviceFault(Error):
    """The hardware or the store has failed. The message reads "part: what was measured; the fix"."""

    is_logged = False
    """Whether the attempt that it spoiled has its line in the register's log."""

    def __init__(self, measured: str = "", *, part: str = "", fix: str = "") -> None:
        super().__init__(f"{part}: " * bool(part) + measured + f"; {fix}" * bool(fix))
        self.measured = measured
        """What was found to be wrong. A fault that is made from one message has all of it here."""
        self.part = part
        """The part at fault, such as "camera", "left LED" or "register", or "" if none is named."""
        self.fix = fix
        """What to do about it, or "" if nothing is known."""
