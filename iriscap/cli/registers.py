"""What the commands on the register share."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Annotated

import typer

from iriscap.cli.output import table, warn
from iriscap.cli.progress import progress_bar
from iriscap.errors import BadInput
from iriscap.home import home

if TYPE_CHECKING:
    from iriscap.access import Line, Register

MOST_LINES = 10**9
"""That may be asked of a log: more than any holds, and within what a database can count."""

Simulated = Annotated[bool, typer.Option("--sim", help="Use the simulator's register.")]


def register_folder(simulated: bool) -> Path:
    return home() / "simulator" if simulated else home()


@contextmanager
def open_register(
    simulated: bool = False, *, must_exist: bool = False, create: bool = True
) -> Iterator["Register"]:
    """Where there is none, a command that only reads (`create=False`) gets an empty one that is not kept."""
    from iriscap.access import Register
    from iriscap.store.creation import has_register

    folder = register_folder(simulated)
    with ExitStack() as stack:
        if (must_exist or not create) and not has_register(folder):
            absent = f"There is no register in {folder}. IRISCAP_HOME names the folder."
            if must_exist:
                raise BadInput(absent)
            warn(absent)
            folder = Path(stack.enter_context(TemporaryDirectory()))
        show = stack.enter_context(progress_bar("Rebuilding iris codes"))
        yield stack.enter_context(Register.open(folder, progress=show))


def log_table(lines: Sequence["Line"], readers: Sequence[str] = ()) -> str:
    if not lines:
        return "The log has no lines to show."
    rows = [["Time", "Event", "Outcome", "Name", "Detail"]]
    for line in lines:
        time = f"{line.time.astimezone():%Y-%m-%d %H:%M:%S}{'' if line.clock_set else '?'}"
        rows.append([time, line.event, line.outcome.replace("_", " "), line.name or "-", _detail(line)])
    if readers:
        rows = [[reader, *row] for reader, row in zip(["Reader", *readers], rows, strict=True)]
    return table(rows) + ("" if all(line.clock_set for line in lines) else "\n? The clock had not been set.")


def _detail(line: "Line") -> str:
    if line.reason or line.distance is None:
        return line.reason
    return f"Distance {line.distance:.3f}{'' if line.liveness_checked else ', liveness not checked'}."
