"""The outputs that a configuration asks for, other than the relay. Each needs an extra."""

from collections.abc import Iterator
from contextlib import contextmanager

from iriscap.access import Register
from iriscap.clock import Clock
from iriscap.config import Config
from iriscap.errors import BadInput
from iriscap.outputs.cards import Cards
from iriscap.outputs.output import Output


def start_links(config: Config, register: Register, clock: Clock) -> Iterator[Output]:
    """None of them waits for its peer."""
    if config.osdp:
        with _extra("osdp"):
            from iriscap.outputs.osdp import Osdp
        yield Osdp(config.osdp, Cards(register.store).number_of, clock)
    if config.mqtt:
        with _extra("mqtt"):
            from iriscap.outputs.mqtt import Mqtt
        yield Mqtt(config.mqtt)


@contextmanager
def _extra(name: str) -> Iterator[None]:
    try:
        yield
    except ImportError as error:
        raise BadInput(f"[{name}] is configured, which needs iriscap's extra `{name}` ({error})") from error
