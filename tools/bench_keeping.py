"""Time a keeper's chores: `python -m tools.bench_keeping [PEOPLE...]`.

Everybody has dates, hours, a member number and consent. The log has ten lines a person, over a year, so that
it is full at 10,000 people. Times are processor time, each on a register that has just been opened.
"""

import random
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import replace
from datetime import date, timedelta
from pathlib import Path

from iriscap import Register
from iriscap.access.audit import new_line, to_csv
from iriscap.access.timekeeping import wall_time
from iriscap.cli.output import table
from iriscap.store import Person, Sample
from iriscap.store.edits import edited
from iriscap.store.records import Consent, new_id

LINES_A_PERSON = 10


def fill(register: Register, people: int) -> None:
    store, dice, now = register.store, random.Random(0), wall_time()
    register.configure(time_zone="Europe/Oslo", log_days=400)
    register.confirm_time()
    with store.writing():
        for number in range(people):
            person = edited(
                Person(new_id(), f"Søren {number}", now, 1, 1),
                valid_until=date(2099, 1, 1 + number % 28),
                hours=f"Mon-Fri 08:00-{12 + number % 10}:00",
                member_number=str(number),
                consent=Consent(now, "keeper", "Signed form"),
            )
            store.people.put(person, [Sample("ear")])
        blank, total = new_line(store, "set"), people * LINES_A_PERSON
        for start in range(0, total, 1000):
            lines = (
                replace(
                    blank,
                    id=new_id(),
                    time=now - timedelta(days=365) * (1 - number / total),
                    name=f"Søren {dice.randrange(people)}",
                    event="identify" if number % 2 else "set",
                    outcome=dice.choices(["accepted", "denied"], [19, 1])[0] if number % 2 else "done",
                )
                for number in range(start, min(start + 1000, total))
            )
            store.audit.add(*lines)


def _list_with_terms(register: Register) -> object:
    now = register.now()
    return [(person.as_dict(), now.bar(person)) for person in register.people()]


CHORES: dict[str, Callable[[Register], object]] = {
    "List everybody with their terms": _list_with_terms,
    "Judge one person's terms": lambda it: it.now().bar(it.person("Søren 1")),
    "Set hours": lambda it: it.amend("Søren 1", hours="Sat 10-14"),
    "Set a member number": lambda it: it.amend("Søren 1", member_number="A1"),
    "Suspend": lambda it: it.suspend("Søren 1"),
    "Rename": lambda it: it.rename("Søren 2", "Renamed"),
    "Export a person": lambda it: it.dossier("Renamed"),
    "Log: the last day": lambda it: it.log(since="24h"),
    "Log: a day half a year ago": lambda it: it.log(since="180d", until="180d"),
    "Log: the last 100 denials": lambda it: it.log(outcome="denied", last=100),
    "Log: every denial": lambda it: it.log(outcome="denied"),
    "Log: an outcome that it lacks": lambda it: it.log(outcome="fault"),
    "Log: one person": lambda it: it.log(name="Søren 3"),
    "Log: part of a name, last 100": lambda it: it.log(search="soren 14", last=100),
    "Log: all of it as CSV": lambda it: to_csv(it.log()),
    "Expire half of the log": lambda it: it.configure(log_days=180),
}


def timings(people: int) -> list[str]:
    figures = []
    with tempfile.TemporaryDirectory() as folder:
        with Register.open(Path(folder)) as register:
            fill(register, people)
        for chore in CHORES.values():
            with Register.open(Path(folder)) as register:
                start = time.process_time()
                chore(register)
                figures.append(f"{(time.process_time() - start) * 1000:.0f}")
    return figures


def main(sizes: list[int]) -> None:
    rows = zip(CHORES, *map(timings, sizes), strict=True)
    print(table([["Milliseconds, for this many people", *map(str, sizes)], *rows]))


if __name__ == "__main__":
    main([int(size) for size in sys.argv[1:]] or [150, 1500, 10_000])
