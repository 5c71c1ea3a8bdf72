"""The outputs that a configuration asks for, other than the relay, which must start before all else."""

from collections.abc import Iterator
from contextlib import contextmanager

from iriscap import plugins
from iriscap.config import Config, MqttOptions
from iriscap.errors import BadInput
from iriscap.outputs.cards import Cards
from iriscap.outputs.output import Host, Output


def start_outputs(config: Config, host: Host) -> Iterator[Output]:
    """None of them waits for its peer."""
    if config.osdp:
        with _extra("osdp"):
            from iriscap.outputs.osdp import Osdp
        yield Osdp(config.osdp, Cards(host.register.store).number_of, host.clock)
    if config.mqtt:
        yield start_mqtt(config.mqtt)
    for name, options in config.outputs.items():
        yield plugins.start("outputs", name, host, **options)


def start_mqtt(options: MqttOptions, simulated: bool = False) -> Output:
    with _extra("mqtt"):
        from iriscap.outputs.mqtt import Mqtt
    return Mqtt(options, simulated)


def configured(config: Config) -> list[str]:
    """The table of every output that is asked for, the relay's included."""
    own = [table for table in ("relay", "osdp", "mqtt") if getattr(config, table)]
    return own + [f"outputs.{name}" for name in config.outputs]


@contextmanager
def _extra(name: str) -> Iterator[None]:
    try:
        yield
    except ImportError as error:
        raise BadInput(f"[{name}] is configured, which needs iriscap's extra `{name}` ({error})") from error
