"""The simulated hardware of one reader, and the world in front of it."""

from collections.abc import Callable
from functools import partial
from typing import Any

from iriscap.config import Config
from iriscap.errors import BadInput
from iriscap.sim.camera import Delivery, Shot, SimulatedCamera
from iriscap.sim.clock import SimulatedClock
from iriscap.sim.faults import Fault
from iriscap.sim.person import Person
from iriscap.sim.pins import WatchedFactory, WatchedPin
from iriscap.sim.scene import Scene
from iriscap.sim.subject import Subject
from iriscap.values import Grey

BOUNCES_S = (0.0007, 0.002, 0.0031, 0.006, 0.0075, 0.011)


class Simulator:
    """Only the camera and the pin factory are simulated: all that drives them is the code that ships."""

    def __init__(self, config: Config, *, delivery: Delivery | None = None, paced: bool = False) -> None:
        self.rig = config.rig
        self.clock = SimulatedClock(paced)
        self.factory = WatchedFactory(self.clock)
        self.pins: dict[str, WatchedPin] = {name: self.factory.pin(number) for name, number in config.pins}
        self.faults: set[Fault] = set()
        leds = self.pins["right_led"], self.pins["left_led"]
        self.camera = SimulatedCamera(
            self.rig, self.clock, leds, self._film, delivery or Delivery(), self.faults
        )
        Scene(None).frame(self.rig, 0)  # Compiles the simulator's own kernel now, and not at a press.
        self.present(Person(0))

    def pin(self, pin: str | int) -> WatchedPin:
        """A mock pin, by its key in the configuration or by its BCM number."""
        if isinstance(pin, str) and pin not in self.pins:
            raise BadInput(f"no pin is called {pin!r}: give a number, or one of {', '.join(self.pins)}")
        return self.pins[pin] if isinstance(pin, str) else self.factory.pin(pin)

    def present(self, subject: Subject | Scene | None, **conditions: Any) -> None:
        """Stand someone, something or nobody before the reader. `conditions` are those of a `Scene`."""
        if isinstance(subject, Scene) and conditions:
            raise BadInput("give a Scene, or a subject and its conditions, but not both")
        self.scene = subject if isinstance(subject, Scene) else Scene(subject, **conditions)
        self._arrived_ns = self.clock.now_ns()

    def press(self, hold_s: float = 0.15) -> None:
        """Push the button now, and let go of it later."""
        self._move_button(down=True)
        self.clock.call_later(hold_s, partial(self._move_button, down=False))

    def inject(self, fault: Fault | str) -> None:
        self.faults.add(fault := _fault(fault))
        if fault is Fault.BUTTON_STUCK:
            self._drive_button(down=True)

    def repair(self, fault: Fault | str | None = None) -> None:
        """Mend one fault, or all."""
        mended = self.faults & {_fault(fault)} if fault else set(self.faults)
        self.faults -= mended
        if Fault.BUTTON_STUCK in mended:
            self._drive_button(down=False)

    def _film(self, shot: Shot) -> Callable[[], Grey]:
        time_s = (shot.time_ns - self._arrived_ns) / 1e9
        return partial(
            self.scene.frame, self.rig, time_s, shot.right, shot.left, shot.exposure, shot.focus_mm, shot.gain
        )

    def _move_button(self, down: bool) -> None:
        self._drive_button(down)
        if Fault.BUTTON_BOUNCE in self.faults:
            for bounce, seconds in enumerate(BOUNCES_S):
                self.clock.call_later(seconds, partial(self._drive_button, down == bool(bounce % 2)))

    def _drive_button(self, down: bool) -> None:
        pin = self.pins["button"]
        if down or Fault.BUTTON_STUCK in self.faults:
            pin.drive_low()
        else:
            pin.drive_high()


def _fault(fault: Fault | str) -> Fault:
    try:
        return Fault(fault)
    except ValueError:
        raise BadInput(
            f"no fault is called {fault!r}: choose from {', '.join(f.value for f in Fault)}"
        ) from None
