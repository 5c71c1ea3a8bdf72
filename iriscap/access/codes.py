"""The stored people's iris codes: a cache of their samples. Only the screening codes stay in memory."""

import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

from iriscap.access.results import Progress
from iriscap.access.samples import from_stored
from iriscap.errors import BadInput
from iriscap.iris import encode
from iriscap.match.gallery import SCREENING_BYTES, StoredGallery, screening_bytes
from iriscap.match.screening import SCREENING_VERSION
from iriscap.paging import pages
from iriscap.store import Damage, Sample, Store
from iriscap.store.records import Codes
from iriscap.template import ENCODER_VERSION, Template
from iriscap.threads import in_threads

ENCODER = f"{ENCODER_VERSION}.{SCREENING_VERSION}"
"""Codes with any other label are made again."""

_LOAD_BATCH = 500
"""People whose screening codes are read in one transaction."""
_REBUILD_BATCH = 16
"""People whose new codes share one transaction, and so one wait for the disk."""
_MOST_TEMPLATE_BYTES = 2**16


class CodeCache:
    """Codes that are missing, damaged or of another encoder are made again from the samples."""

    def __init__(self, store: Store, progress: Progress) -> None:
        self._store = store
        self._progress = progress
        self._gallery = StoredGallery(self._fetch)
        self._change = 0
        self.unreadable: set[str] = set()
        """The ids of those who cannot be searched, because their samples are damaged too."""

    @contextmanager
    def gallery(self) -> Iterator[StoredGallery]:
        """Everybody's templates under their ids, up to date. This process changes nobody while it runs."""
        with self._store.lock:
            self.catch_up()
            yield self._gallery

    def of(self, person_id: str) -> Codes:
        """Raises Damage if neither the person's codes nor their samples can be read."""
        codes = self._store.people.codes(person_id)
        return codes if codes and codes.encoder == ENCODER else self._remade(person_id)

    def templates(self, person_id: str, wanted: slice = slice(None)) -> list[Template]:
        """Raises Damage as `of` does."""
        try:
            return templates_in(self.of(person_id), wanted)
        except BadInput:
            return templates_in(self._remade(person_id), wanted)

    def keep(self, person_id: str, templates: list[Template]) -> None:
        self._store.people.put_codes(person_id, codes_of(templates))

    def catch_up(self) -> None:
        """Follow every enrolment and removal, of this process or another."""
        people = self._store.people
        with self._store.lock:
            if (change := people.last_change) == self._change:
                return
            changed, stale = people.changed_since(self._change), []
            for id in changed + [removal.id for removal in people.removals(self._change)]:
                self.unreadable.discard(id)
                self._gallery.remove(id)
            for ids in pages(changed, _LOAD_BATCH):
                found = people.screening(ids, ENCODER)
                whole = {id: each for id, each in found.items() if len(each) % SCREENING_BYTES == 0}
                self._gallery.extend(whole)
                stale += [id for id in ids if id not in whole]
            self._rebuild(stale)
            self._change = change

    def _rebuild(self, stale: list[str]) -> None:
        """Each batch survives a power cut."""
        for number, ids in enumerate(pages(stale, _REBUILD_BATCH)):
            self._progress(number * _REBUILD_BATCH, len(stale))
            samples = {}
            for id in ids:
                with self._noting_damage(id):
                    samples[id] = self._store.people.samples(id)
            made = zip(
                samples, in_threads(_if_readable, list(samples.values()), lambda *_: None), strict=True
            )
            rebuilt = {id: codes for id, codes in made if codes}
            self.unreadable |= samples.keys() - rebuilt.keys()
            self._gallery.extend({id: codes.screening for id, codes in rebuilt.items()})
            self._keep_all(rebuilt, samples)
        if stale:
            self._progress(len(stale), len(stale))

    def _remade(self, person_id: str) -> Codes:
        samples = self._store.people.samples(person_id)
        codes = codes_of(encode_samples(samples))
        self._keep_all({person_id: codes}, {person_id: samples})
        return codes

    def _fetch(self, person_id: str, number: int) -> Template | None:
        """Another process may have removed the person, or changed their samples, since the last catch-up."""
        with self._noting_damage(person_id):
            return next(iter(self.templates(person_id, slice(number, number + 1))), None)
        return None

    @contextmanager
    def _noting_damage(self, person_id: str) -> Iterator[None]:
        """One person's samples must not keep everybody else from being searched."""
        try:
            yield
        except (Damage, BadInput):
            self.unreadable.add(person_id)

    def _keep_all(self, rebuilt: dict[str, Codes], made_from: dict[str, list[Sample]]) -> None:
        people = self._store.people
        with suppress(Damage), self._store.writing():  # A ruined cache only costs time.
            for id, codes in rebuilt.items():
                if people.samples(id) == made_from[id]:  # Or the eye that was just replaced would be let in.
                    people.put_codes(id, codes)


def encode_samples(samples: Sequence[Sample]) -> list[Template]:
    return from_stored(samples, encode)


def up_to_date(codes: Codes | None, samples: Sequence[Sample]) -> Codes:
    """Codes that came with their samples, under one seal, are taken as they are if this encoder made them."""
    return codes if codes and codes.encoder == ENCODER else codes_of(encode_samples(samples))


def _if_readable(samples: list[Sample]) -> Codes | None:
    with suppress(BadInput):
        return codes_of(encode_samples(samples))
    return None


def codes_of(templates: list[Template]) -> Codes:
    """A template deflates to half, since its masks and its detail map are mostly plain."""
    return Codes(ENCODER, screening_bytes(templates), [zlib.compress(each.to_bytes()) for each in templates])


def templates_in(codes: Codes, wanted: slice = slice(None)) -> list[Template]:
    """Raises BadInput if they are malformed."""
    try:
        saved = [
            zlib.decompressobj().decompress(each, _MOST_TEMPLATE_BYTES) for each in codes.templates[wanted]
        ]
    except zlib.error as error:
        raise BadInput("a template is damaged") from error
    return list(map(Template.from_bytes, saved))
