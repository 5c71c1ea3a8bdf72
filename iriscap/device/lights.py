"""The two infrared LEDs. Implement `Lights` to drive them some other way."""

from enum import Enum
from typing import Protocol

from gpiozero import DigitalOutputDevice, Factory


class Light(Enum):
    """Which LED is on. "Right" is the one whose glint lies further right in the image."""

    OFF = "off"
    RIGHT = "right"
    LEFT = "left"


class Lights(Protocol):
    def set(self, light: Light) -> None:
        """Switch, and return once the LEDs have followed."""

    def close(self) -> None: ...


class GpioLights:
    def __init__(self, right_pin: int, left_pin: int, factory: Factory) -> None:
        self._leds = {
            Light.RIGHT: DigitalOutputDevice(right_pin, pin_factory=factory),
            Light.LEFT: DigitalOutputDevice(left_pin, pin_factory=factory),
        }

    def set(self, light: Light) -> None:
        # Off before on, so that the two never shine together.
        for other in self._leds.keys() - {light}:
            self._leds[other].off()
        if light is not Light.OFF:
            self._leds[light].on()

    def close(self) -> None:
        for led in self._leds.values():
            led.close()
