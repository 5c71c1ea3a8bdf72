"""The reader's settings: one TOML file, in which every key is optional."""

import re
import tomllib
from dataclasses import MISSING, fields, replace
from difflib import get_close_matches
from os import PathLike
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    PlainValidator,
    SecretStr,
    ValidationError,
    model_validator,
)

from iriscap.errors import BadInput
from iriscap.home import home
from iriscap.optics import Rig

DEFAULT_RIG = "hq16"

Pin = Annotated[int, Field(ge=2, le=27)]
"""A BCM number. 0 and 1 belong to the identity chip of add-on boards."""

HIGH_AT_BOOT = (2, 3, 4, 5, 6, 7, 8, 14, 15)

CARD_FIELDS = {26: (8, 16), 34: (16, 16), 37: (16, 19)}
"""For each length of card, the bits of its facility code and of its number."""

SECRET_TABLES = ("osdp", "mqtt", "outputs", "board.options", "camera.options", "lights.options")
"""No error repeats a value from these: a password may have been put under any key."""

Secret = Annotated[SecretStr, Field(strict=False)]


def _check_keys(table: dict[str, object], known: list[str]) -> None:
    for key in table:
        if key not in known:
            close = get_close_matches(key.lower(), known, n=1)
            advice = f"did you mean {close[0]}?" if close else f"the keys are {', '.join(known)}"
            raise ValueError(f"unknown key {key!r} ({advice})")


class Section(BaseModel):
    """A table of the file. It refuses unknown keys, and values of the wrong type."""

    model_config = ConfigDict(extra="forbid", frozen=True, strict=True, allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, table: Any) -> Any:
        if isinstance(table, dict):
            _check_keys(table, list(cls.model_fields))
        return table


class Pins(Section):
    """`[pins]`: where the LEDs, the button and the buzzer are wired."""

    right_led: Pin = 17
    left_led: Pin = 27
    button: Pin = 22
    status_led: Pin = 23
    buzzer: Pin = 24

    @model_validator(mode="after")
    def _distinct(self) -> Self:
        users: dict[int, str] = {}
        for name, pin in self:
            if users.setdefault(pin, name) != name:
                raise ValueError(f"{users[pin]} and {name} are both on pin {pin}")
        return self


class Driver(Section):
    """Names another package's driver for a part, in place of the Raspberry Pi's."""

    driver: str | None = Field(default=None, min_length=1)
    options: dict[str, Any] = Field(default={}, repr=False)

    @model_validator(mode="after")
    def _nothing_ignored(self) -> Self:
        if self.options and not self.driver:
            raise ValueError("options needs a driver")
        return self


class CameraOptions(Driver):
    """`[camera]`: which camera to use, and how to set it up."""

    number: int = Field(default=0, ge=0)
    tuning: str | None = None
    gain: float | None = Field(default=None, ge=1, le=16)
    lens_offset: float = Field(default=0.0, ge=-5, le=5)


class LightLimits(Driver):
    """`[lights]`: how long the infrared LEDs may be on."""

    max_on_s: float = Field(default=0.35, ge=0.1, le=0.4)
    max_duty: float = Field(default=0.5, ge=0.1, le=0.9)


class Access(Section):
    """`[access]`: whom a press admits, and how long it tries."""

    false_accept_rate: float = Field(default=1e-6, ge=1e-12, le=1e-2)
    owner: str | None = Field(default=None, min_length=1)
    attempt_s: float = Field(default=5.0, ge=1, le=30)
    enrolment_s: float = Field(default=30.0, ge=5, le=300)


def _like(pattern: str, description: str) -> AfterValidator:
    def check(value: str | SecretStr) -> str | SecretStr:
        if not re.fullmatch(pattern, value if isinstance(value, str) else value.get_secret_value(), re.ASCII):
            raise ValueError(f"must be {description}")
        return value

    return AfterValidator(check)


class RelayOptions(Section):
    """`[relay]`: the relay that releases a strike."""

    pin: Pin = 26
    active_high: bool = True
    pulse_s: float = Field(default=3.0, ge=0.05, le=60)

    @model_validator(mode="after")
    def _locked_at_boot(self) -> Self:
        if self.active_high and self.pin in HIGH_AT_BOOT:
            raise ValueError(f"pin {self.pin} is high while a Pi boots, which would unlock the door")
        return self


class OsdpOptions(Section):
    """`[osdp]`: the link to an access panel."""

    port: str = Field(min_length=1)
    key: Annotated[Secret, _like(r"[0-9a-fA-F]{32}", "32 hexadecimal digits, as from `openssl rand -hex 16`")]
    address: int = Field(default=0, ge=0, le=126)
    baud: Literal[9600, 19200, 38400, 57600, 115200, 230400] = 9600
    card_bits: Literal[26, 34, 37] = 26
    facility: int = Field(default=0, ge=0)

    @model_validator(mode="after")
    def _usable(self) -> Self:
        key = bytes.fromhex(self.key.get_secret_value())
        if key == bytes(range(0x30, 0x40)) or len(set(key)) == 1:
            raise ValueError("key is OSDP's public default or one repeated byte; use `openssl rand -hex 16`")
        if self.facility >= (limit := 2 ** CARD_FIELDS[self.card_bits][0]):
            raise ValueError(f"facility must be under {limit} on a {self.card_bits}-bit card")
        return self


class MqttOptions(Section):
    """`[mqtt]`: the broker that is told of each press."""

    host: Annotated[
        str,
        _like(r"([\w-]{1,63}\.)*[\w-]{1,63}\.?|[\da-fA-F]*(:[\da-fA-F]*){2,}", "a bare host name or address"),
    ]
    name: Annotated[str, _like(r"[\w-]{1,64}", "1 to 64 ASCII letters, digits, hyphens and underscores")]
    port: int | None = Field(default=None, ge=1, le=65535)
    tls: bool = True
    ca_file: str | None = None
    username: str | None = None
    password: Secret | None = None
    discovery_prefix: Annotated[str, _like(r"[\w/-]*", "a topic without wildcards")] = "homeassistant"

    @model_validator(mode="after")
    def _nothing_ignored(self) -> Self:
        if self.password is not None and self.username is None:
            raise ValueError("a password needs a username")
        if self.ca_file is not None and not self.tls:
            raise ValueError("ca_file needs tls = true")
        return self


def _rig(value: object) -> Rig:
    """A rig from a preset's name, or from a table that changes a preset or gives every field."""
    if isinstance(value, Rig):
        return value
    if isinstance(value, str):
        return Rig.preset(value)
    if not isinstance(value, dict):
        raise ValueError(f"must be a preset's name or a table, not {value!r}")
    _check_keys(value, ["preset", *(field.name for field in fields(Rig))])
    changes = dict(value)
    if "preset" in changes:
        return replace(Rig.preset(str(changes.pop("preset"))), **changes)
    if missing := [
        field.name for field in fields(Rig) if field.default is MISSING and field.name not in value
    ]:
        raise ValueError(f"needs a preset, or else {', '.join(missing)}")
    return Rig(**changes)


class Config(Section):
    """All the settings. Give them as keywords or `load` a file. A wrong one raises `BadInput`."""

    rig: Annotated[Rig, PlainValidator(_rig)] = Rig.preset(DEFAULT_RIG)
    camera: CameraOptions = CameraOptions()
    board: Driver = Driver()
    pins: Pins = Pins()
    lights: LightLimits = LightLimits()
    access: Access = Access()
    relay: RelayOptions | None = None
    osdp: OsdpOptions | None = None
    mqtt: MqttOptions | None = None
    outputs: dict[str, dict[str, Any]] = Field(default={}, repr=False)
    """The options of each output that another package provides, by its name."""

    @model_validator(mode="after")
    def _relay_has_its_own_pin(self) -> Self:
        for name, pin in self.pins:
            if self.relay and self.relay.pin == pin:
                raise ValueError(f"pins.{name} and relay.pin are both on pin {pin}")
        return self

    def __init__(self, /, **settings: Any) -> None:
        try:
            super().__init__(**settings)
        except ValidationError as error:
            raise BadInput("; ".join(map(_describe, error.errors()))) from None

    @classmethod
    def load(cls, path: str | PathLike[str] | None = None) -> Self:
        """Read a file: by default the one in the data folder, without which the defaults hold."""
        file = Path(path or config_path())
        if not path and not file.exists() and not file.is_symlink():
            return cls()
        try:
            return cls(**tomllib.loads(file.read_text(encoding="utf-8-sig")))
        except OSError as error:
            raise BadInput(f"{file}: {error.strerror}") from error
        except UnicodeDecodeError as error:
            raise BadInput(f"{file}: TOML must be saved as UTF-8, and this file is not") from error
        except (tomllib.TOMLDecodeError, BadInput) as error:
            raise BadInput(f"{file}: {error}") from error


def config_path() -> Path:
    """Where the settings are looked for by default."""
    return home() / "config.toml"


def _describe(problem: Any) -> str:
    key = ".".join(map(str, problem["loc"]))
    given = "" if key.startswith(SECRET_TABLES) else f", not {problem['input']!r}"
    if problem["type"] == "value_error":
        cause = str(problem["ctx"]["error"]).removeprefix(f"{key}: ")
    elif problem["type"] in ("model_type", "dict_type"):
        cause = f"must be a table{given}"
    elif problem["type"] == "missing":
        cause = "is required"
    else:
        cause = f"{problem['msg'].removeprefix('Input ')}{given}"
    return f"{key}: {cause}" if key else cause
