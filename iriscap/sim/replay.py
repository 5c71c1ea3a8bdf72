"""A camera that plays recorded bursts back, so that a fault seen in the field becomes a test."""

from collections.abc import Sequence
from itertools import cycle

from iriscap.device.bursts import take_frames
from iriscap.device.camera import Frame, Settings
from iriscap.device.illuminator import Illuminator
from iriscap.sim.device import Simulator
from iriscap.values import Burst


class Replay:
    """A `BurstSource` that gives the recorded bursts in order, round and round.

    A recording holds only the frames that were kept, so the simulator's camera sets the pace between them.
    """

    def __init__(self, bursts: Sequence[Burst], simulator: Simulator) -> None:
        self._bursts, self._simulator, self._pacer = cycle(bursts), simulator, simulator.camera

    def open(self, settings: Settings) -> None:
        self._pacer.open(settings)

    def adjust(self, settings: Settings) -> None:
        """What was recorded cannot be exposed or focused anew."""

    def read(self, timeout_s: float) -> Frame:
        return self._pacer.read(timeout_s)

    def take_burst(self, illuminator: Illuminator) -> Burst | None:
        in_time = take_frames(self._pacer, illuminator, self._simulator.clock, self._simulator.rig.lit_rows)
        return next(self._bursts) if in_time else None

    def close(self) -> None:
        self._pacer.close()
