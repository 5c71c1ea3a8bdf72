"""Recognition at the reader: burst after burst, until one matches or is good enough for a miss to count."""

from collections.abc import Callable

from iriscap.access.matcher import Finding
from iriscap.access.tries import Compare
from iriscap.capture.stacking import Stacks
from iriscap.device.acquisition import Acquisition, Imager
from iriscap.errors import Retry

BURSTS_COMPARED = 8
"""At the most, in one attempt. They share its false-accept rate, which lowers the limit by about 0.006."""
QUIET_S = 1.0
"""Before the first hint. Until then the next burst usually mends things sooner than the visitor could."""


def recognise(imager: Imager, on_retry: Callable[[Retry], object], compare: Compare) -> Finding:
    """Each blurred eye is compared as it is, and averaged with its pictures from the bursts before."""
    stacks = Stacks()
    acquisition = Acquisition(imager, imager.config.access.attempt_s, on_retry, QUIET_S)
    return acquisition.acquire(lambda eyes: compare(eyes + stacks.add([eye for eye in eyes if eye.flaw])))
