"""The `iriscap` program: gathers the commands and turns failures into exit statuses."""

import atexit
import gc
import io
import pkgutil
import sys
import warnings
from importlib import import_module
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from iriscap.actors import Origin, acting
from iriscap.cli import commands
from iriscap.cli.compiling import announce_compiling
from iriscap.cli.failures import reporting_failures


class Program(TyperGroup):
    """Runs every command under `reporting_failures`."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        # Read from the raw words, so that a command line that does not parse is also answered in JSON.
        ctx.meta["as_json"] = "--json" in args
        with reporting_failures(ctx.meta["as_json"]):
            return super().parse_args(ctx, args)

    def invoke(self, ctx: Any) -> Any:
        with reporting_failures(ctx.meta["as_json"]), acting(source=Origin.COMMAND):
            return super().invoke(ctx)


app = typer.Typer(
    cls=Program,
    epilog="Exit status: 0 done or match, 1 no match, 2 bad input or usage, 3 no usable eye, "
    "4 device fault, 5 locked out, 70 internal error.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for module in pkgutil.iter_modules(commands.__path__):
    app.add_typer(import_module(f"{commands.__name__}.{module.name}").commands)


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        typer.echo(f"iriscap {version('iriscap')}")
        raise typer.Exit


@app.callback()
def program(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Enrol and recognise people by their irises."""


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # A file name need not be valid text.
    warnings.filterwarnings("ignore", module=r"PIL\.")  # What matters about a file arrives as BadInput.
    # Importing numba makes so many objects that full collections, early and at exit, slow every command.
    gc.set_threshold(700, 10, 1000)
    atexit.register(gc.freeze)
    announce_compiling()
    app(prog_name="iriscap")
