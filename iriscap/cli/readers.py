"""What the commands on the reader share."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, NoReturn

import typer

from iriscap.cli.output import Status, report
from iriscap.cli.registers import open_register
from iriscap.home import home
from iriscap.service import client

if TYPE_CHECKING:
    from iriscap.access import Register
    from iriscap.reader import Reader

Simulated = Annotated[bool, typer.Option("--sim", help="Use the simulator, and its own register.")]
ConfigFile = Annotated[Path | None, typer.Option("--config", help="By default, config.toml in IRISCAP_HOME.")]

_STATUSES = {"accepted": Status.DONE, "denied": Status.NO_MATCH, "locked_out": Status.LOCKED_OUT}


def open_reader(simulated: bool, config_file: Path | None = None, replay: Path | None = None) -> "Reader":
    from iriscap.config import Config

    config = Config.load(config_file)
    if not (simulated or replay or config.board.driver):
        from iriscap.device.board import pi_model

        pi_model()  # Off a Pi, say so before the slow imports.

    from iriscap.reader import Reader

    if replay:
        return Reader.replaying(replay, config, folder=home() / "simulator", paced=True)
    if simulated:
        return Reader.simulated(config, folder=home() / "simulator", paced=True)
    return Reader.open(config)


@contextmanager
def deciding_register(simulated: bool, create: bool = False) -> Iterator["Register"]:
    """The register, at the false-accept rate that the reader is configured for."""
    from iriscap.config import Config

    rate = Config.load().access.false_accept_rate
    with open_register(simulated, create=create) as register:
        register.false_accept_rate = rate
        yield register


def is_served(simulated: bool) -> bool:
    """Whether a running service has the reader that is meant. A simulated one needs no --sim."""
    return client.is_running() and (not simulated or client.call("status")["simulated"])


def ask(
    method: str,
    simulated: bool,
    on_progress: Callable[[dict[str, Any]], object] = lambda _: None,
    **arguments: Any,
) -> dict[str, Any]:
    """Call the running service, which owns the camera, or else a reader opened for this one call."""
    if is_served(simulated):
        where = {"simulated": client.call("status")["simulated"]}
        return client.call(method, on_progress, **arguments) | where
    with open_reader(simulated) as reader:
        from iriscap.service.api import Api, Caller

        return Api(reader).call(method, arguments, Caller(on_progress)) | {"simulated": simulated}


def report_decision(facts: Mapping[str, Any], as_json: bool) -> NoReturn:
    if facts["matched"]:
        words = [f"Accepted: {facts['name']} (distance {facts['distance']:.3f})."]
    else:
        words = ["Locked out." if facts["outcome"] == "locked_out" else "Denied.", facts["reason"]]
    if facts["outcome"] == "denied" and facts["wait_s"]:
        words.append(f"The next attempt must wait {facts['wait_s']:.0f} s.")
    if facts["distance"] is not None and not facts["liveness_checked"]:
        words.append("Liveness was not checked.")
    report(" ".join(words) + where(facts), facts, as_json, _STATUSES[facts["outcome"]])


def where(facts: Mapping[str, Any]) -> str:
    return " (On the simulator.)" if facts.get("simulated") else ""
