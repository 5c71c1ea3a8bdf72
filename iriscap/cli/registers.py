"""What the commands on the register share."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated

import typer

from iriscap.cli.progress import progress_bar
from iriscap.errors import BadInput

if TYPE_CHECKING:
    from iriscap.access import Register

Simulated = Annotated[bool, typer.Option("--sim", help="Use the simulator's register.")]


@contextmanager
def open_register(simulated: bool = False, *, must_exist: bool = False) -> Iterator["Register"]:
    from iriscap.access import Register
    from iriscap.home import home
    from iriscap.store.database import DATABASE_FILE

    folder = home() / "simulator" if simulated else home()
    if must_exist and not (folder / DATABASE_FILE).exists():
        raise BadInput(f"There is no register in {folder}. IRISCAP_HOME names the folder.")
    with progress_bar("Rebuilding iris codes") as show, Register.open(folder, progress=show) as register:
        yield register


def table(rows: Sequence[Sequence[str]]) -> str:
    """Plain columns that line up in any script, and that grep can read."""
    from rich.cells import cell_len

    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
    return "\n".join(
        "  ".join(
            cell + " " * (width - cell_len(cell)) for cell, width in zip(row, widths, strict=True)
        ).rstrip()
        for row in rows
    )
