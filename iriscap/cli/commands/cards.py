"""`iriscap cards`: the numbers by which an access panel knows people."""

from collections import Counter
from typing import Annotated

import typer

from iriscap.cli.context import Simulated, open_register, tell_site
from iriscap.cli.output import AsJson, report, table, warn

cards = typer.Typer(help="Card numbers, for an access panel on OSDP.", no_args_is_help=True)
commands = typer.Typer()
commands.add_typer(cards, name="cards")


@cards.command("list")
def list_cards(sim: Simulated = False, as_json: AsJson = False) -> None:
    """List everyone, with their card number."""
    with open_register(sim, create=False) as register:
        numbers = {person.name: person.card for person in register.people()}
    for shared, count in Counter(numbers.values()).items():
        if shared is not None and count > 1:
            holders = " and ".join(name for name, number in numbers.items() if number == shared)
            warn(f"{holders} share card {shared}, so no door sends it. Take it from all but one.")
    rows = [(name, "-" if number is None else str(number)) for name, number in numbers.items()]
    report(table([("Name", "Card"), *rows]) if rows else "Nobody is enrolled.", {"cards": numbers}, as_json)


@cards.command("set")
def give(
    name: str, number: Annotated[int, typer.Argument(min=0)], sim: Simulated = False, as_json: AsJson = False
) -> None:
    """Give a person the number that the panel holds for them."""
    _change(name, number, sim, as_json)


@cards.command()
def remove(name: str, sim: Simulated = False, as_json: AsJson = False) -> None:
    """Take a person's number away. They stay enrolled."""
    _change(name, None, sim, as_json)


def _change(name: str, number: int | None, sim: bool, as_json: bool) -> None:
    from iriscap.config import Config
    from iriscap.outputs.cards import set_card

    with open_register(sim, must_exist=True) as register:
        person = set_card(register, name, number, Config.load().osdp)
        tell_site(register, name)
    text = f"{person.name} has {'no card' if number is None else f'card {number}'}."
    report(text, {"name": person.name, "card": number}, as_json)
