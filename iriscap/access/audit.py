"""The audit log: adding a line, reading the whole ones, and CSV in which a name stays text."""

import csv
import io
import logging
from collections.abc import Iterable
from dataclasses import fields, replace
from typing import Any

from iriscap.access.timekeeping import clock_is_set, wall_time
from iriscap.errors import BadInput
from iriscap.store import Damage, Line, Store
from iriscap.store.records import new_id

log = logging.getLogger("iriscap")


def note(store: Store, event: str, name: str | None = None, reason: str = "", **facts: Any) -> None:
    """Add an audit line. Its reason must name nobody, since only the name can be taken out again."""
    line = Line(new_id(), wall_time(), clock_is_set(), event, "done", name, reason)
    store.audit.add(replace(line, **facts))


def whole_lines(store: Store, name: str | None, last: int | None) -> list[Line]:
    if last is not None and last < 0:
        raise BadInput(f"last must be 0 or more, not {last}.")
    found = list(
        store.audit.scan() if name is None and last is None else store.audit.lines(name=name, last=last)
    )
    if damage := [each for each in found if isinstance(each, Damage)]:
        log.warning("Left out as damaged: %s. Run `iriscap repair`.", Damage.of_all(damage).record)
    return [each for each in found if isinstance(each, Line)]


def to_csv(lines: Iterable[Line]) -> str:
    text = io.StringIO()
    columns = [field.name for field in fields(Line) if field.name != "id"]
    writer = csv.DictWriter(text, columns, quoting=csv.QUOTE_NONNUMERIC)
    writer.writeheader()
    for line in lines:
        writer.writerow(line.as_dict() | {"name": _as_text(line.name or ""), "reason": _as_text(line.reason)})
    return text.getvalue()


def _as_text(cell: str) -> str:
    """A spreadsheet runs `=1+1` and turns `007` into 7, quoted or not, unless an apostrophe leads."""
    return cell if not cell or cell[0].isalpha() else f"'{cell}"
