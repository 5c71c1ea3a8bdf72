"""Who is to be imported, and from which files: a folder for each person, or a spreadsheet's rows."""

import re
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import NamedTuple, cast

from iriscap.access.details import Details
from iriscap.access.samples import MOST_SOURCES
from iriscap.errors import BadInput
from iriscap.formats.folders import SIDE, files_in, is_hidden
from iriscap.formats.images import looks_like_image
from iriscap.formats.iso import Side
from iriscap.formats.tables import read_table
from iriscap.formats.video import is_clip

MOST_PEOPLE = 100_000

_NAME_COLUMNS = (
    ("name",),
    ("full name",),
    ("first name", "last name"),
    ("firstname", "lastname"),
    ("first name", "surname"),
    ("given name", "family name"),
    ("person",),
    ("id",),
)
"""The first of these that a header has gives the names."""
_FILE_WORD = r"(?:image|file|photo|picture|path|folder|record|video|clip|eye|iris|name)s?"
_FILE_COLUMN = re.compile(rf"(?!name$)(?:(?:{_FILE_WORD}|left|right) ?)+\d*")
_GROUP_COLUMNS = ("group", "groups", "door groups")
_DETAIL_COLUMNS = {
    "valid_from": "valid ?from|start date|first day",
    "valid_until": "valid ?(until|till?|to|through)|expir(es|y|ation)( on| date)?|end date|last day",
    "hours": "(access )?hours",
    "member_number": "member(ship)? ?(number|no|id)",
    "note": "notes?",
    "consent": "consent",
}


@dataclass
class Applicant:
    """One person, as the folder or the table gives them. Nothing is checked yet."""

    name: str
    paths: list[tuple[Path, Side]] = field(default_factory=list)
    """Files or folders."""
    groups: list[str] = field(default_factory=list)
    cells: dict[str, set[str]] = field(default_factory=dict)
    """All that their rows say for each of the details."""

    def details(self) -> Details:
        for name, texts in self.cells.items():
            if len(texts) > 1:
                raise BadInput(
                    f"Their rows differ in {name.replace('_', ' ')}: {' and '.join(sorted(texts))}."
                )
        return cast(Details, {name: text for name, (text,) in self.cells.items()})

    def files(self) -> dict[Side, list[Path]]:
        files: dict[Side, list[Path]] = {side: [] for side in Side}
        for path, side in self.paths:
            if not path.is_dir():
                files[side or _side_of(path.stem)].append(path)
                continue
            pictures = (each for each in files_in(path) if is_clip(each) or looks_like_image(each))
            for each in islice(pictures, MOST_SOURCES + 1):
                files[side or _side_of(*each.relative_to(path).parent.parts, each.stem)].append(each)
        if not any(files.values()):
            raise BadInput("There is no image, record or video of this person.")
        return files


class Listing(NamedTuple):
    applicants: list[Applicant]
    encoding: str | None = None
    unused_columns: tuple[str, ...] = ()


def applicants_in(source: Path, encoding: str | None = None) -> Listing:
    if source.is_dir():
        folders = sorted(each for each in source.iterdir() if each.is_dir() and not is_hidden(each.name))
        listing = Listing([Applicant(each.name, [(each, Side.UNKNOWN)]) for each in folders])
    else:
        listing = _from_table(source, encoding)
    if not listing.applicants:
        raise BadInput(f"{source} lists nobody: give a folder with a folder for each person, or a CSV file.")
    if len(listing.applicants) > MOST_PEOPLE:
        raise BadInput(f"{source} is past the limit of {MOST_PEOPLE:,} people.")
    return listing


def _from_table(path: Path, encoding: str | None) -> Listing:
    """Rows with one name are one person."""
    wanted = "a column called name, and one called image, left or right"
    table = read_table(path, lambda header: _name_columns(header) and _file_columns(header), wanted, encoding)
    names, files = _name_columns(table.header), _file_columns(table.header)
    groups = [column for column, title in enumerate(table.header) if title in _GROUP_COLUMNS]
    details = {
        column: name
        for column, title in enumerate(table.header)
        for name, pattern in _DETAIL_COLUMNS.items()
        if re.fullmatch(pattern, title)
    }
    applicants: dict[str | int, Applicant] = {}
    for line, cells in table.rows:
        name = " ".join(" ".join(cells[column] for column in names).split())
        applicant = applicants.setdefault(name or line, Applicant(name))
        applicant.paths += [
            (path.parent / cells[column].replace("\\", "/"), side)
            for column, side in files.items()
            if cells[column]
        ]
        applicant.groups += [
            each for column in groups for each in re.split("[,;]", cells[column]) if each.strip()
        ]
        for column, detail in details.items():
            if cells[column]:
                applicant.cells.setdefault(detail, set()).add(cells[column])
        if len(applicants) > MOST_PEOPLE:
            break
    used = {*names, *files, *groups, *details}
    unused = tuple(title for column, title in enumerate(table.header) if title and column not in used)
    return Listing([each for each in applicants.values() if each.name or each.paths], table.encoding, unused)


def _name_columns(header: list[str]) -> list[int]:
    titles = next((each for each in _NAME_COLUMNS if set(each) <= set(header)), ())
    return [header.index(title) for title in titles]


def _file_columns(header: list[str]) -> dict[int, Side]:
    return {
        column: Side.LEFT if "left" in title else Side.RIGHT if "right" in title else Side.UNKNOWN
        for column, title in enumerate(header)
        if _FILE_COLUMN.fullmatch(title)
    }


def _side_of(*names: str) -> Side:
    mark = next(filter(None, map(SIDE.search, names)), None)
    return Side.UNKNOWN if mark is None else Side.LEFT if mark["side"][0] in "lL" else Side.RIGHT
