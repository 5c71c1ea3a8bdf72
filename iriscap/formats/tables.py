"""CSV files as spreadsheets really save them: any separator, encoding or letter case, and a title on top."""

import codecs
import csv
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from io import StringIO
from itertools import islice
from os import PathLike, fstat

from iriscap.errors import BadInput
from iriscap.formats.files import opened

MAX_BYTES = 500_000_000
_SEPARATORS = ",;\t|"
_TITLE_LINES = 50
_MARKS = (
    ((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE), "utf-32"),
    ((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE), "utf-16"),
)
# Statistics cannot tell these apart from a few names, but a wrong one puts symbols and capitals inside words.
_LATIN = ("cp1252", "cp1250", "mac_roman")
_PUNCTUATION = "\u2018\u2019\u201c\u201d\u2013\u2014\xa0"
_WORKBOOKS = (b"PK\3\4", b"\xd0\xcf\x11\xe0")


@dataclass(frozen=True)
class Table:
    header: list[str]
    """In lower case, with single spaces between words."""
    rows: Iterator[tuple[int, list[str]]]
    """Each row that is not blank, with its line's number. It has a cell for every column."""
    encoding: str


def read_table(
    path: str | PathLike[str],
    is_header: Callable[[list[str]], object],
    wanted: str,
    encoding: str | None = None,
) -> Table:
    """The header is the first row that `is_header` accepts. `wanted` tells the user what that takes."""
    with opened(path) as file:
        if fstat(file.fileno()).st_size > MAX_BYTES or len(data := file.read(MAX_BYTES + 1)) > MAX_BYTES:
            raise BadInput(f"the table is past the limit of {MAX_BYTES // 10**6} MB")
        if data.startswith(_WORKBOOKS):
            raise BadInput("this is a workbook or an archive: save the sheet as CSV")
        encoding = encoding or _encoding_of(data)
        try:
            text = data.decode(encoding).removeprefix("\ufeff")
        except LookupError as error:
            raise BadInput(str(error)) from error
    for separator in _SEPARATORS:
        rows = _rows(text, separator, path)
        for _, cells in islice(rows, _TITLE_LINES):
            header = [" ".join(re.findall(r"[^\W_]+", cell.casefold())) for cell in cells]
            if is_header(header):
                padding = [""] * len(header)
                return Table(header, ((line, (row + padding)[: len(header)]) for line, row in rows), encoding)
    raise BadInput(f"{path}: no row is a header with {wanted}")


def _rows(text: str, separator: str, path: object) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
    try:
        for row in reader:
            if any(cells := [cell.strip() for cell in row]):
                yield reader.line_num, cells
    except csv.Error as error:
        raise BadInput(f"{path}, line {reader.line_num}: {error}") from error


def _encoding_of(data: bytes) -> str:
    for marks, encoding in _MARKS:
        if data.startswith(marks):
            return encoding
    if b"\0" in data[:100]:
        return "utf-16-le" if data[1::2].count(0) > data[::2].count(0) else "utf-16-be"
    for encoding in ("utf-8", *_LATIN):
        try:
            text = data.decode(encoding)
        except UnicodeDecodeError:
            continue
        if encoding == "utf-8" or _reads_as_latin(text):
            return encoding

    from charset_normalizer import from_bytes

    if (guess := from_bytes(data).best()) is None:
        raise BadInput("the text is in no known encoding: save it as UTF-8")
    return guess.encoding


def _reads_as_latin(text: str) -> bool:
    return not re.search(r"[^\0-\x7f]{4}", text) and all(
        each[2] in _PUNCTUATION or (each[2].isalpha() and not (each[2].isupper() and each[1].islower()))
        for each in re.finditer(r"(?<=(.))([^\0-\x7f])", text, re.DOTALL)
    )
