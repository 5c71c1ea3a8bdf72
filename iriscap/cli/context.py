"""What a command works on: the register, the reader or the service that holds it, and the site."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Annotated, Any

import typer

from iriscap import site
from iriscap.cli.output import warn
from iriscap.cli.progress import progress_bar
from iriscap.errors import BadInput, DeviceFault
from iriscap.home import home
from iriscap.service import client

if TYPE_CHECKING:
    from iriscap.access import Register
    from iriscap.reader import Reader

Simulated = Annotated[bool, typer.Option("--sim", help="Use the simulator, and its own register.")]
ConfigFile = Annotated[Path | None, typer.Option("--config", help="By default, config.toml in IRISCAP_HOME.")]


def register_folder(simulated: bool) -> Path:
    return home() / "simulator" if simulated else home()


def register_meant(simulated: bool) -> Path:
    """Commands that capture go to a running simulator without --sim, so the others say that they do not."""
    if not simulated and register_folder(simulated=True).exists():
        with suppress(DeviceFault):  # The register must be within reach whatever has become of the service.
            if is_served(simulated=True):
                warn("This uses the real reader's register. For that of the running simulator, add --sim.")
    return register_folder(simulated)


@contextmanager
def open_register(
    simulated: bool = False, *, must_exist: bool = False, create: bool = True
) -> Iterator["Register"]:
    """Where there is none, a command that only reads (`create=False`) gets an empty one that is not kept."""
    from iriscap.access import Register
    from iriscap.store.creation import has_register

    folder = register_meant(simulated)
    with ExitStack() as stack:
        if (must_exist or not create) and not has_register(folder):
            absent = f"There is no register in {folder}. IRISCAP_HOME names the folder."
            if must_exist:
                raise BadInput(absent)
            warn(absent)
            folder = Path(stack.enter_context(TemporaryDirectory()))
        show = stack.enter_context(progress_bar("Rebuilding iris codes"))
        yield stack.enter_context(Register.open(folder, progress=show))


@contextmanager
def deciding_register(simulated: bool, create: bool = False) -> Iterator["Register"]:
    """The register, at the false-accept rate that the reader is configured for."""
    from iriscap.config import Config

    rate = Config.load().access.false_accept_rate
    with open_register(simulated, create=create) as register:
        register.false_accept_rate = rate
        yield register


def open_reader(simulated: bool, config_file: Path | None = None, replay: Path | None = None) -> "Reader":
    from iriscap.config import Config

    config = Config.load(config_file)
    if not (simulated or replay or config.board.driver):
        from iriscap.device.board import pi_model

        pi_model()  # Off a Pi, say so before the slow imports.

    from iriscap.reader import Reader

    if replay:
        return Reader.replaying(replay, config, folder=register_folder(simulated=True), paced=True)
    if simulated:
        return Reader.simulated(config, folder=register_folder(simulated=True), paced=True)
    return Reader.open(config)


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


def sync_site(register: "Register", thorough: bool = False) -> tuple[str, ...]:
    """Get in step, or fail with what holds it up. Returns the names of those who were mended."""
    with site.link.Link(register.store) as link, progress_bar("Getting in step") as show:
        standing = site.sync.sync(register, link, show, thorough)
    if standing.hold_up:
        raise DeviceFault(f"This reader is not in step with its site. {standing.hold_up}")
    return standing.mended


def tell_site(register: "Register", name: str | None = None) -> None:
    """After a change, to the person with this name if it is given. Fails unless the change is in force."""
    with progress_bar("Telling the site") as show:
        if hold_up := site.publish(register, name, show):
            warn(f"The server has this change, but the site is not in step. {hold_up}")
