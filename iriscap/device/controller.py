"""The state machine: from a press to a decision, and what an administrator may ask for in between."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from enum import Enum

from iriscap.access import Decision, Enrolled, Outcome, Register
from iriscap.access.audit import expire
from iriscap.access.enrolling import CANCELLED, Enrolling
from iriscap.access.matcher import Finding
from iriscap.access.tries import Compare
from iriscap.actors import Origin, acting
from iriscap.device.acquisition import Acquisition, Capture, Imager
from iriscap.device.enrolment import Enrolment, Progress
from iriscap.device.illuminator import RESERVE_S
from iriscap.device.panel import Indicator, PushButton, Signal, hint_for
from iriscap.device.recognition import BURSTS_COMPARED, recognise
from iriscap.errors import BadInput, DeviceFault, Retry

log = logging.getLogger("iriscap")

TICK_S = 0.05
CHECK_EVERY_S = 2.0
"""How often an idle camera is asked for a frame, or a failed one is opened again."""
EXPIRE_EVERY_S = 3600.0
"""How often an idle reader erases the lines of the log that have grown too old."""


class State(Enum):
    STARTING = "starting"
    IDLE = "idle"
    CAPTURING = "capturing"
    DECIDING = "deciding"
    AWAITING_RELEASE = "awaiting_release"
    ENROLLING = "enrolling"
    TESTING = "testing"
    FAULT = "fault"
    CLOSED = "closed"


NEXT_STATES = {
    State.STARTING: {State.IDLE},
    State.IDLE: {State.CAPTURING, State.ENROLLING, State.TESTING},
    State.CAPTURING: {State.DECIDING, State.AWAITING_RELEASE},
    State.DECIDING: {State.AWAITING_RELEASE},
    State.ENROLLING: {State.AWAITING_RELEASE},
    State.TESTING: {State.AWAITING_RELEASE},
    # A stuck button must not keep an administrator out.
    State.AWAITING_RELEASE: {State.IDLE, State.CAPTURING, State.ENROLLING, State.TESTING},
    State.FAULT: {State.IDLE},
}
"""Any of these may also go to FAULT or CLOSED, and nothing leaves CLOSED."""

_RESULTS = {
    Outcome.ACCEPTED: Signal.ACCEPTED,
    Outcome.DENIED: Signal.DENIED,
    Outcome.LOCKED_OUT: Signal.LOCKED_OUT,
}


class Controller:
    """Any thread may call it: callers take turns."""

    def __init__(self, imager: Imager, button: PushButton, indicator: Indicator, register: Register) -> None:
        self.state = State.STARTING
        self.fault: str | None = None
        """The latest fault, until an eye has been captured again."""
        self.imager, self.button, self.indicator, self._register = imager, button, indicator, register
        self._clock, self._access = imager.clock, imager.config.access
        self._queue, self._lock = threading.Lock(), threading.Lock()
        self._check_at_ns = self._expire_at_ns = 0

    @property
    def is_waiting(self) -> bool:
        return self.state in (State.IDLE, State.AWAITING_RELEASE)

    def start(self) -> None:
        with self._turn():
            self._recover()
            self.button.pressed.clear()  # Whoever pressed during a slow start has gone.

    def step(self) -> Decision | None:
        """Wait up to `TICK_S` for a press, and serve it. Raises DeviceFault, from which it later recovers."""
        with self._turn():
            pressed = self._clock.wait(self.button.pressed, TICK_S)
            if self.state is State.AWAITING_RELEASE and (pressed or not self.button.is_down):
                self._enter(State.IDLE)
            if pressed:
                with acting("", Origin.BUTTON), self._attempting(self._access.owner):
                    return self._serve_press()
            if self._clock.now_ns() >= self._check_at_ns:
                self._check_camera()
            if (now_ns := self._clock.now_ns()) >= self._expire_at_ns:
                self._expire_at_ns = now_ns + round(EXPIRE_EVERY_S * 1e9)
                expire(self._register.store)
            return None

    def decide(self, name: str | None, test: bool = False) -> Decision:
        """Without a press: verify, or with None identify. Raises Retry without a usable eye."""
        with self._turn(), acting(source=Origin.TEST if test else None), self._attempting(name):
            return self._decide(name)

    def enrol(self, enrolling: Enrolling, on_progress: Callable[[Progress], object]) -> Enrolled:
        enrolling.check(self._register.store)
        enrolment = Enrolment()

        def report(progress: Progress) -> None:
            if enrolling.cancelled():
                raise BadInput(CANCELLED)
            on_progress(progress)

        def coach(retry: Retry) -> None:
            hint = hint_for(retry.reason)
            self.indicator.hint(Signal.ENROLLING if hint is Signal.NO_EYE else hint)
            report(Progress(enrolment.taken, retry=retry))

        with self._turn(), self._working(State.ENROLLING):
            self.indicator.hint(Signal.ENROLLING)
            acquisition = Acquisition(self.imager, self._access.enrolment_s, coach)
            try:
                samples, fresh = enrolment.gather(acquisition, report)
                acquisition.check_camera()
                enrolled = self._register.enrol(
                    enrolling.name,
                    samples,
                    confirm=fresh,
                    groups=enrolling.groups,
                    cancelled=enrolling.cancelled,
                    replace=enrolling.replace,
                    add=enrolling.add,
                    **enrolling.details,
                )
            except BaseException as failure:
                self.indicator.announce(Signal.DENIED)
                if isinstance(failure, Retry):
                    failure.advice = enrolling.undone
                raise
            self.indicator.announce(Signal.ACCEPTED)
            return enrolled

    def preview(self) -> Capture | None:
        """A burst for a live view, or None if it would delay a visitor or spend the LEDs' reserve."""
        if not self.is_waiting:
            return None
        with self._turn(), self._watching_for_faults():
            pressed = self.button.pressed.is_set
            if not self.is_waiting or pressed() or self.imager.illuminator.credit_s() < RESERVE_S:
                return None
            if capture := self.imager.try_capture(interrupted=pressed):
                self.imager.adapt(capture)
            self._put_off_check()
            return capture

    @contextmanager
    def testing(self) -> Iterator[Imager]:
        """Borrow the camera and the LEDs. Presses are ignored meanwhile."""
        with self._turn(), self._working(State.TESTING):
            yield self.imager

    def close(self) -> None:
        self.imager.illuminator.close()  # At once, which also ends any capture that holds the turn.
        with self._queue, self._lock:
            self.state = State.CLOSED
            self.indicator.close()
            self.button.close()
            self.imager.close()

    def _serve_press(self) -> Decision:
        try:
            return self._decide(self._access.owner)
        except Retry as retry:
            return Decision(Outcome.DENIED, self._access.owner, reason=str(retry))
        except BadInput as error:
            raise DeviceFault(str(error), part="access.owner") from error

    def _decide(self, name: str | None) -> Decision:
        def look(compare: Compare) -> Finding:
            finding = recognise(self.imager, self._hint, compare)
            self.fault = None
            self._enter(State.DECIDING)
            return finding

        try:
            return self._announce(self._register.watch(name, look, BURSTS_COMPARED))
        except Retry as retry:
            self.indicator.announce(hint_for(retry.reason))
            raise

    def _hint(self, retry: Retry) -> None:
        self.indicator.hint(hint_for(retry.reason))

    def _announce(self, decision: Decision) -> Decision:
        self.indicator.announce(_RESULTS[decision.outcome])
        return decision

    def _check_camera(self) -> None:
        if self.state is State.FAULT:
            with suppress(DeviceFault):  # It has been signalled and logged once.
                self._recover()
            return
        with self._watching_for_faults():
            self.imager.rest()
            self.imager.frame()
            self._put_off_check()

    def _put_off_check(self) -> None:
        self._check_at_ns = self._clock.now_ns() + round(CHECK_EVERY_S * 1e9)

    def _recover(self) -> None:
        try:
            self.imager.reopen()
        finally:
            self._put_off_check()
        self._enter(State.IDLE)

    def _enter(self, state: State) -> None:
        assert state in NEXT_STATES[self.state], f"no way from {self.state} to {state}"
        self.state = state

    @contextmanager
    def _turn(self) -> Iterator[None]:
        # Whoever is next holds the queue, so that a loop over `step` cannot take the lock straight back.
        with self._queue:
            self._lock.acquire()
        try:
            if self.state is State.CLOSED:
                raise DeviceFault("it is closed", part="reader")
            yield
        finally:
            self._lock.release()

    @contextmanager
    def _working(self, state: State) -> Iterator[None]:
        """One job with the camera. A press made during it is dropped, so that it opens no door later."""
        try:
            with self._watching_for_faults():
                if self.state is State.FAULT:
                    self._recover()
                self.indicator.silence()
                self._enter(state)
                try:
                    yield
                finally:
                    self._enter(State.AWAITING_RELEASE)
                    self._check_at_ns = 0  # The next idle step puts exposure and focus back to rest.
        finally:
            self.button.pressed.clear()

    @contextmanager
    def _attempting(self, name: str | None) -> Iterator[None]:
        """An attempt that a fault ends gets its line in the log too."""
        try:
            with self._working(State.CAPTURING):
                yield
        except DeviceFault as fault:
            with suppress(DeviceFault):
                self._register.note_fault(name, fault)
            raise

    @contextmanager
    def _watching_for_faults(self) -> Iterator[None]:
        try:
            yield
        except (Retry, BadInput):
            raise
        except Exception as error:
            fault = (
                error if isinstance(error, DeviceFault) else DeviceFault(repr(error), part="internal error")
            )
            if str(fault) != self.fault:
                log.error("Fault: %s", fault, exc_info=fault is not error)
            if self.state is not State.FAULT:
                self._check_at_ns = 0
            self.state, self.fault = State.FAULT, str(fault)
            self.indicator.announce(Signal.FAULT)
            if fault is error:
                raise
            raise fault from error
