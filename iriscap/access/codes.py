"""The stored people's iris codes: a cache of their samples, kept on disk and searched in memory."""

import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

from iriscap.access.results import Progress
from iriscap.access.samples import from_stored
from iriscap.iris import encode
from iriscap.match import Gallery
from iriscap.store import Damage, Sample, Store
from iriscap.store.records import Codes
from iriscap.template import ENCODER_VERSION, Template

_REBUILD_BATCH = 16
"""People whose new codes share one transaction, and so one wait for the disk."""

ENCODER = f"{ENCODER_VERSION} deflated"


def codes_of(templates: Sequence[Template]) -> Codes:
    return Codes(ENCODER, b"", [zlib.compress(each.to_bytes()) for each in templates])


def templates_in(codes: Codes | None) -> list[Template] | None:
    """None unless this encoder made them."""
    if codes is None or codes.encoder != ENCODER:
        return None
    return [Template.from_bytes(zlib.decompress(each)) for each in codes.templates]


class CodeCache:
    """Codes that are missing, damaged or of another encoder are made again from the samples."""

    def __init__(self, store: Store, progress: Progress) -> None:
        self._store = store
        self._progress = progress
        self._gallery = Gallery()
        self._loaded: set[str] = set()
        self._change = 0
        self.unreadable: set[str] = set()
        """The ids of those who are not in the gallery, because their samples are damaged too."""

    @contextmanager
    def gallery(self) -> Iterator[Gallery]:
        """Everybody's templates under their ids, up to date, and unchanged while the block runs."""
        with self._store.lock:
            self.catch_up()
            yield self._gallery

    def templates(self, person_id: str) -> list[Template]:
        """Raises Damage if neither the person's codes nor their samples can be read."""
        if (templates := self._cached(person_id)) is None:
            templates = self.encode_samples(self._store.people.samples(person_id))
            self._keep_all({person_id: templates})
        return templates

    def encode_samples(self, samples: Sequence[Sample]) -> list[Template]:
        return from_stored(samples, encode)

    def keep(self, person_id: str, templates: list[Template]) -> None:
        self._store.people.put_codes(person_id, codes_of(templates))

    def catch_up(self) -> None:
        """Follow every enrolment and removal, of this process or another."""
        people = self._store.people
        with self._store.lock:
            if (change := people.last_change) == self._change:
                return
            for removal in people.removals(self._change):
                self._load(removal.id, [])
            stale = []
            for id in people.changed_since(self._change):
                self._load(id, (templates := self._cached(id)) or [])
                if templates is None:
                    stale.append(id)
            self._rebuild(stale)
            self._change = change

    def _rebuild(self, stale: list[str]) -> None:
        """Each batch survives a power cut."""
        for start in range(0, len(stale), _REBUILD_BATCH):
            self._progress(start, len(stale))
            rebuilt = {}
            for id in stale[start : start + _REBUILD_BATCH]:
                try:
                    rebuilt[id] = self.encode_samples(self._store.people.samples(id))
                    self._load(id, rebuilt[id])
                except Damage:
                    self.unreadable.add(id)
            self._keep_all(rebuilt)
        if stale:
            self._progress(len(stale), len(stale))

    def _cached(self, person_id: str) -> list[Template] | None:
        return templates_in(self._store.people.codes(person_id))

    def _keep_all(self, rebuilt: dict[str, list[Template]]) -> None:
        with suppress(Damage), self._store.writing():  # A ruined cache only costs time.
            for id, templates in rebuilt.items():
                self.keep(id, templates)

    def _load(self, person_id: str, templates: list[Template]) -> None:
        self.unreadable.discard(person_id)
        if person_id in self._loaded:
            self._gallery.remove(person_id)
            self._loaded.remove(person_id)
        for template in templates:
            self._gallery.add(person_id, template)
            self._loaded.add(person_id)
