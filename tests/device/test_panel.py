import pytest

from iriscap.config import Pins
from iriscap.device import Signal
from iriscap.device.panel import Indicator, PushButton
from iriscap.sim.clock import SimulatedClock
from iriscap.sim.pins import WatchedFactory

PINS = Pins()


@pytest.fixture
def factory():
    return WatchedFactory(SimulatedClock())


def test_every_signal_has_pulses_of_its_own():
    assert len(Signal.__members__) == len(Signal)


@pytest.mark.parametrize("signal", Signal)
def test_a_signal_can_be_read_from_the_led_and_from_the_buzzer(factory, signal):
    indicator = Indicator(PINS, factory, factory.clock)
    indicator.announce(signal)
    assert factory.clock.wait(indicator.finished, 5)
    assert (
        factory.pin(PINS.status_led).history.signals()
        == factory.pin(PINS.buzzer).history.signals()
        == [signal]
    )


def test_a_hint_repeats_and_ends_before_the_next_but_a_result_breaks_in(factory):
    indicator = Indicator(PINS, factory, factory.clock)
    indicator.hint(Signal.FURTHER)
    factory.clock.sleep(0.5)
    indicator.hint(Signal.TOO_BRIGHT)
    factory.clock.sleep(0.8)
    indicator.announce(Signal.ACCEPTED)
    factory.clock.sleep(5)
    assert factory.pin(PINS.buzzer).history.signals() == [
        Signal.FURTHER,
        Signal.FURTHER,
        Signal.TOO_BRIGHT,
        Signal.ACCEPTED,
    ]


def test_a_glitch_is_no_press_and_neither_is_a_bounce_on_release(factory):
    button, pin, clock = PushButton(22, factory, factory.clock), factory.pin(22), factory.clock

    def hold(down, seconds):
        pin.drive_low() if down else pin.drive_high()
        clock.sleep(seconds)

    hold(True, 0.015)
    hold(False, 1)
    assert not button.pressed.is_set()
    hold(True, 0.1)
    assert button.pressed.is_set()
    button.pressed.clear()
    hold(False, 0.01)
    hold(True, 0.05)
    hold(False, 1)
    assert not button.pressed.is_set() and not button.is_down
