"""Puts a real or a simulated reader together."""

import logging
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, closing
from functools import cache
from os import PathLike
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Self, Unpack, cast

from gpiozero import Factory

from iriscap import capture, iris, match, plugins
from iriscap.access import Decision, Details, Enrolled, Register
from iriscap.access.enrolling import Enrolling
from iriscap.access.names import clean_name, clean_names
from iriscap.access.veto import Veto
from iriscap.config import Config
from iriscap.device import Camera, Lights, board, selftest
from iriscap.device.acquisition import Imager
from iriscap.device.callbacks import Callbacks
from iriscap.device.checks import Check, Verdict
from iriscap.device.controller import Controller
from iriscap.device.enrolment import Progress
from iriscap.device.illuminator import GpioLights, Illuminator
from iriscap.device.panel import Indicator, PushButton
from iriscap.device.picamera import PiCamera, tuning_for
from iriscap.device.timers import SystemTimers, Timers
from iriscap.errors import DeviceFault
from iriscap.formats.recording import read_recording, write_recording
from iriscap.outputs import Host, Output
from iriscap.outputs.configured import start_outputs
from iriscap.outputs.relay import Relay
from iriscap.values import Burst

if TYPE_CHECKING:
    from iriscap.sim.camera import Delivery
    from iriscap.sim.device import Simulator

log = logging.getLogger("iriscap")

Folder = str | PathLike[str] | None


@cache
def warm() -> None:
    """Compile or load every kernel, so that none compiles while someone waits."""
    for stage in (iris, match, capture):
        stage.warm()


class Reader:
    """A register with a camera, LEDs and a panel. Get one from `open`, `simulated` or `replaying`.

    The callbacks are called only for a visitor's press, never for `verify`, `identify` or `enrol`.
    """

    when_accepted: Callable[..., object] | None = None
    """Called with the `Decision`, or with nothing if it needs no argument."""
    when_denied: Callable[..., object] | None = None
    """Called for every other decision: no match, no living eye, no usable eye, or locked out."""
    when_fault: Callable[..., object] | None = None
    """Called with the `DeviceFault` that spoiled a press, or that stopped the idle camera."""

    def __init__(
        self,
        config: Config,
        camera: Camera,
        pin_factory: Factory,
        clock: Timers,
        folder: Folder,
        *,
        lights: Lights | None = None,
        simulator: "Simulator | None" = None,
    ) -> None:
        self.config = config
        self.simulator = simulator
        """None on a real device, which alone may drive a door."""
        self.listeners: list[Callable[[Decision | DeviceFault], object]] = []
        """Each is told all that the three callbacks are told, on a thread of its own."""
        self.outputs: list[Output] = []
        self.callbacks = Callbacks()
        self._stopping = threading.Event()
        pins, rate = config.pins, config.access.false_accept_rate
        with ExitStack() as parts:
            with board.gpio_faults():
                lights = lights or GpioLights(pins.right_led, pins.left_led, pin_factory)
                illuminator = parts.enter_context(closing(Illuminator(lights, clock, config.lights)))
                button = parts.enter_context(closing(PushButton(pins.button, pin_factory, clock)))
                indicator = parts.enter_context(closing(Indicator(pins, pin_factory, clock)))
            if simulator and folder is None:
                folder = parts.enter_context(TemporaryDirectory(prefix="iriscap-"))
            self.register = parts.enter_context(Register.open(folder, false_accept_rate=rate, clock=clock))
            imager = Imager(camera, illuminator, clock, config)
            self.controller = parts.enter_context(
                closing(Controller(imager, button, indicator, self.register))
            )
            warm()
            self.register.warm()
            self.controller.start()
            self._parts = parts.pop_all()

    @classmethod
    def open(
        cls,
        config: Config | str | PathLike[str] | None = None,
        *,
        folder: Folder = None,
        camera: Camera | None = None,
        lights: Lights | None = None,
        pin_factory: Factory | None = None,
    ) -> Self:
        """The real device and its outputs. Configuration and register are IRISCAP_HOME's unless given.

        `camera`, `lights` and `pin_factory` take the place of the drivers that the configuration names.
        """
        config = config if isinstance(config, Config) else Config.load(config)
        board.unwind_on_sigterm()
        with ExitStack() as own:
            pin_factory = pin_factory or own.enter_context(closing(_board(config)))
            clock = SystemTimers()
            # Before all that is slow or may fail, since a killed process may have left it pulled.
            relay = config.relay and own.enter_context(closing(Relay(config.relay, pin_factory, clock)))
            if config.lights.driver and not lights:
                lights = plugins.start("lights", config.lights.driver, **config.lights.options)
            reader = cls(config, camera or _camera(config), pin_factory, clock, folder, lights=lights)
            own.push(reader._parts)
            for output in start_outputs(config, Host(reader.register, clock, pin_factory)):
                reader.attach(output)
            if relay:
                reader.attach(relay)  # Last, so that it is the first to be closed.
            reader._parts = own.pop_all()
        return reader

    @classmethod
    def simulated(
        cls,
        config: Config | None = None,
        *,
        folder: Folder = None,
        delivery: "Delivery | None" = None,
        paced: bool = False,
    ) -> Self:
        """A reader with `Person(0)` before it, and an empty, temporary register unless a folder is given.

        Its clock moves only while the reader waits. With `paced`, it never runs ahead of real time.
        """
        from iriscap.sim.device import Simulator

        config = config or Config()
        simulator = Simulator(config, delivery=delivery, paced=paced)
        return cls(config, simulator.camera, simulator.factory, simulator.clock, folder, simulator=simulator)

    @classmethod
    def replaying(
        cls,
        path: str | PathLike[str],
        config: Config | None = None,
        *,
        folder: Folder = None,
        paced: bool = False,
    ) -> Self:
        """A simulated reader that has a recording's rig, and whose camera plays its bursts."""
        from iriscap.sim.device import Simulator
        from iriscap.sim.replay import Replay

        recording = read_recording(path)
        config = (config or Config()).model_copy(update={"rig": recording.rig})
        simulator = Simulator(config, paced=paced)
        camera = Replay(recording.bursts, simulator)
        return cls(config, camera, simulator.factory, simulator.clock, folder, simulator=simulator)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Turn the LEDs off, bring the outputs to rest, and let go of the hardware and the register."""
        self.stop()
        self._parts.close()

    @property
    def veto(self) -> Veto | None:
        """The register's `veto`. It is asked before any lamp, callback or output hears of a grant."""
        return self.register.veto

    @veto.setter
    def veto(self, veto: Veto | None) -> None:
        self.register.veto = veto

    def attach(self, output: Output) -> None:
        """Tell an output of each press and fault, and close it with the reader."""
        self._parts.callback(output.close)
        self.outputs.append(output)
        self.listeners.append(output.tell)

    def enrol(
        self,
        name: str,
        on_progress: Callable[[Progress], object] = lambda _: None,
        *,
        groups: Iterable[str] = (),
        cancelled: Callable[[], bool] = lambda: False,
        replace: bool = False,
        add: bool = False,
        **details: Unpack[Details],
    ) -> Enrolled:
        """Capture and store whoever looks into the reader. Raises Retry if the enrolment expires.

        `cancelled` is asked after each burst, and last just before the person is stored. If it is true, or
        if `on_progress` raises, nobody is enrolled. So a call that returns has always stored someone.
        `replace`, `add` and the details are those of `Register.enrol`.
        """
        enrolling = Enrolling(clean_name(name), clean_names(groups), details, replace, add, cancelled)
        return self.controller.enrol(enrolling, on_progress)

    def verify(self, name: str, *, test: bool = False) -> Decision:
        """Capture now, and compare with one person. Raises Retry if no usable eye is seen.

        A `test` is logged as one, and its failures keep no visitor waiting.
        """
        return self.controller.decide(name, test)

    def identify(self, *, test: bool = False) -> Decision:
        """Capture now, and search everyone. Otherwise as `verify`."""
        return self.controller.decide(None, test)

    def self_test(self, unattended: bool = False) -> list[Check]:
        """What `iriscap doctor` prints. Unless `unattended`, someone must look into the reader meanwhile."""
        checks = selftest.self_test(self.controller, self.register, unattended)
        for output in self.outputs:  # A warning only: an absent broker must not undo an upgrade.
            problem, fix = output.problem, "see docs/outputs.md"
            checks.append(Check.of(output.name, not problem, problem or "ready", fix, Verdict.WARN))
        return checks

    def record(self, path: str | PathLike[str], bursts: int = 5) -> list[str]:
        """Save bursts, good or bad, for `replaying`. Tells what each one showed."""
        seen = []

        def taken(imager: Imager) -> Iterator[Burst]:
            for _ in range(bursts):
                imager.adapt(shot := imager.capture())  # As between the bursts of a press.
                eyes = len(shot.findings.eyes)
                seen.append(f"{eyes} usable eye{'s' * (eyes > 1)}." if eyes else str(shot.findings.retry))
                yield shot.burst
                del shot  # Or it would stay in memory while the next is taken.

        with self.controller.testing() as imager:
            write_recording(path, taken(imager), self.config.rig)
        return seen

    def run(self) -> None:
        """Serve presses until `stop` or `close` is called. Faults are logged and recovered from."""
        while not self._stopping.is_set():
            self.step()

    def stop(self) -> None:
        """Make `run` return. Any thread may call this."""
        self._stopping.set()

    def step(self) -> Decision | DeviceFault | None:
        """One turn of `run`: wait a moment for a press, serve it, and tell what came of it."""
        event: Decision | DeviceFault | None
        try:
            event = self.controller.step()
        except DeviceFault as fault:
            event = fault
        if isinstance(event, Decision):
            log.info("Press: %s. %s", event.outcome.value, event.reason)
            self._tell(self.when_accepted if event else self.when_denied, event)
        elif event is not None and not self._stopping.is_set():
            self._tell(self.when_fault, event)
        return event

    def _tell(self, callback: Callable[..., object] | None, event: Decision | DeviceFault) -> None:
        for each in (callback, *self.listeners):
            self.callbacks.call(each, event)


def _board(config: Config) -> Factory:
    if config.board.driver:
        return plugins.start("boards", config.board.driver, **config.board.options)
    return board.pin_factory()


def _camera(config: Config) -> Camera:
    chosen, rig = config.camera, config.rig
    if chosen.driver:
        return cast(Camera, plugins.start("cameras", chosen.driver, rig, **chosen.options))
    return PiCamera(rig, chosen.number, chosen.tuning or tuning_for(rig))
