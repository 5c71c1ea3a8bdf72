"""Named templates to search among: all in memory, or only their screening codes."""

from collections.abc import Callable, Mapping

import numpy as np

from iriscap.match.hamming import Counts
from iriscap.match.scores import Codes
from iriscap.match.screening import SCREENING_WORDS, screening_code
from iriscap.match.search import Searchable
from iriscap.template import Template

_WORD = np.dtype("<u8")
SCREENING_BYTES = SCREENING_WORDS * _WORD.itemsize


class Gallery(Searchable):
    """A plain index: it has no policy and does not look for duplicates. A name may have many templates."""

    def __init__(self) -> None:
        self._codes = Codes.blank(0)
        super().__init__(self._codes)

    def add(self, name: str, template: Template) -> None:
        """Add a template. A name may have several."""
        new = Codes.of((template,), "add")
        self._append([name], screening_code(template.words), new)

    def _whole(self, rows: Counts) -> tuple[Counts, Codes, Counts]:
        return rows, self._codes, rows


class StoredGallery(Searchable):
    """Holds a fortieth of each template, and fetches the few that a search shortlists.

    `fetch` is given a name and the number of one of its templates. It gives None if that has gone.
    """

    def __init__(self, fetch: Callable[[str, int], Template | None]) -> None:
        self._fetch = fetch
        self._numbers = np.empty(0, np.int32)
        super().__init__([self._numbers])

    def extend(self, screening: Mapping[str, bytes]) -> None:
        """Add names, each with the `screening_bytes` of its templates."""
        counts = np.array([len(each) // SCREENING_BYTES for each in screening.values()], np.int64)
        names = np.array(list(screening), object).repeat(counts).tolist()
        numbers = np.arange(len(names)) - np.repeat(np.cumsum(counts) - counts, counts)
        codes = np.frombuffer(b"".join(screening.values()), _WORD).reshape(-1, SCREENING_WORDS)
        self._append(names, codes, [numbers])

    def _whole(self, rows: Counts) -> tuple[Counts, Codes, Counts]:
        fetched = [self._fetch(self._names[row], int(self._numbers[row])) for row in rows.tolist()]
        rows = rows[[each is not None for each in fetched]]
        return rows, Codes.of(filter(None, fetched), "a search"), np.arange(len(rows))


def screening_bytes(templates: list[Template]) -> bytes:
    """What a `StoredGallery` holds of one name's templates."""
    return b"".join(screening_code(each.words).astype(_WORD).tobytes() for each in templates)
