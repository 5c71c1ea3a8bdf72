"""The `iriscap` program: gathers the commands and turns failures into exit statuses."""

import pkgutil
from importlib import import_module

import typer

from iriscap.cli import commands

app = typer.Typer(
    help="Enrol and recognise people by their irises.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for module in pkgutil.iter_modules(commands.__path__):
    app.add_typer(import_module(f"{commands.__name__}.{module.name}").commands)


def main() -> None:
    app(prog_name="iriscap")
