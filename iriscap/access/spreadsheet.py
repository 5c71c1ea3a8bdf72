"""The audit log as CSV, in which a name stays text."""

import csv
import io
from collections.abc import Iterable
from dataclasses import fields

from iriscap.store import Line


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
