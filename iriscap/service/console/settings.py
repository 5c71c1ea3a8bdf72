"""Where the console listens."""

import json
from dataclasses import asdict, dataclass
from importlib.util import find_spec
from ipaddress import ip_address

from iriscap.errors import BadInput
from iriscap.service.console.folder import path_of, save

LOOPBACK = "127.0.0.1"
DEFAULT_PORT = 8080
_EXTRA = ("fastapi", "tomlkit", "uvicorn")
_FILE = "endpoint.json"


@dataclass(frozen=True)
class Endpoint:
    address: str = LOOPBACK
    port: int = DEFAULT_PORT

    def __post_init__(self) -> None:
        try:
            ip_address(str(self.address))
        except ValueError:
            raise BadInput(
                f"The console's address must be an IP address, such as {LOOPBACK}, not {self.address!r}."
            ) from None
        if type(self.port) is not int or not 0 <= self.port <= 65535:
            raise BadInput(f"The console's port must be a number up to 65535, not {self.port!r}.")

    @property
    def needs_tls(self) -> bool:
        return not ip_address(self.address).is_loopback

    @property
    def url(self) -> str:
        host = f"[{self.address}]" if ":" in self.address else self.address
        if ip_address(self.address).is_unspecified:
            from iriscap.service.console import certificate

            host = certificate.likeliest_host()
        return f"{'https' if self.needs_tls else 'http'}://{host}:{self.port}/"


def enabled() -> Endpoint | None:
    """Where `iriscap setup` has told the service to serve the console, if anywhere."""
    try:
        return Endpoint(**json.loads(path_of(_FILE).read_bytes()))
    except FileNotFoundError:
        return None
    except (OSError, ValueError, TypeError) as error:
        raise BadInput(f"{path_of(_FILE)} is unusable ({error}): run `iriscap setup`.") from error


def enable(endpoint: Endpoint) -> None:
    save(_FILE, json.dumps(asdict(endpoint)).encode())


def disable() -> None:
    path_of(_FILE).unlink(missing_ok=True)


def require_extra() -> None:
    if missing := [package for package in _EXTRA if find_spec(package) is None]:
        advice = "In a clone of iriscap, run `pip install '.[console]'`."
        raise BadInput(f"The console needs {', '.join(missing)}. {advice}")
