"""Everything that one register keeps, and the one scan and one repair for all of it."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from fnmatch import fnmatchcase
from pathlib import Path
from typing import TypeVar

from iriscap.errors import DeviceFault
from iriscap.paging import pages
from iriscap.store import head, schema
from iriscap.store.audit import Audit
from iriscap.store.creation import DATABASE_FILE, KEY_CHECK, create_if_absent, leave_trace
from iriscap.store.damage import LAST_RESORT, STRUCTURE, Damage, faults
from iriscap.store.database import Database
from iriscap.store.head import Head, Heads
from iriscap.store.keyring import Keyring
from iriscap.store.ledger import Ledger
from iriscap.store.people import People
from iriscap.store.records import Line, PersonRecord, Removal, dump, load
from iriscap.store.sealing import KEY_FILE, Broken, Seal, find_key

T = TypeVar("T")
_PROOFS_OF_KEY = (
    *(f"SELECT sealed, '{head.PLACE}' FROM {table}" for table in head.TABLES),
    f"SELECT sealed, key FROM state WHERE key = '{KEY_CHECK}'",
    "SELECT sealed, 'key ' || slot FROM keys",
)
"""Sealed bytes with their place. Any one will do, so that no damaged row passes for a wrong key."""
_RECORDS_AT_ONCE = 100
"""A transaction of a few milliseconds, for which a press may have to wait."""
_LOST_STATE = "its waits, or its site's policy"


class Store(Database):
    """People, the audit log, and small sealed records of state under a key of the caller's choice."""

    def __init__(self, folder: Path, replace_lost: bool = False) -> None:
        self.folder = folder.absolute()
        with faults(self.folder / DATABASE_FILE):
            create_if_absent(self.folder, replace_lost)
            super().__init__(self.folder)
            try:
                self.seal = self._unlock()
                self._heads = Heads(self, self.seal)
                self._keyring = Keyring(self, self.seal, self._heads)
                self._ledger = Ledger(self, self.seal, self._heads, self._keyring)
                self.audit = Audit(self, self.seal, self._heads, self._keyring)
                self.people = People(self, self.seal, self._keyring, self._ledger, self.audit)
                self._prepare()
            except BaseException:
                self.close()
                raise

    def recall(self, key: str, kind: type[T]) -> T | None:
        now = self._heads.get()
        if key in now.state:
            return load(kind, now.state[key].encode())
        if now.lost_state:
            raise Damage(self.path, _LOST_STATE)
        return None

    def keep(self, key: str, record: object) -> None:
        with self.writing():
            self._heads.update(state={**self._heads.get().state, key: dump(record).decode()})

    def keys(self, pattern: str) -> list[str]:
        """Those of the state that match a glob pattern."""
        return [key for key in self._heads.get().state if fnmatchcase(key, pattern)]

    def drop(self, pattern: str) -> None:
        """Delete the state whose keys match a glob pattern."""
        with self.writing():
            state = self._heads.get().state
            self._heads.update(state={key: state[key] for key in state if not fnmatchcase(key, pattern)})

    def scan(self, since: int = 0, *, deep: bool = False) -> Iterator[PersonRecord | Removal | Line | Damage]:
        """Everyone who changed after `since` and then the removals, with a Damage for whatever is not whole.

        `deep` also reads the samples, the log, the spare copies and the file's own structure. The scan
        takes one short transaction after another, so that it holds up no door.
        """
        try:
            for ids in pages(self.people.changed_since(since), 1 if deep else _RECORDS_AT_ONCE):
                with self.reading():
                    page = [self.people.read(id, deep) for id in ids]
                yield from filter(None, page)
            if deep:
                yield from self.audit.scan()
                yield from (Damage(self.path, flaw) for flaw in self._flaws())
            # Last, so that they include whoever was removed while the scan ran.
            yield from self.people.removals(since)
            if lost := self.people.lost:
                yield Damage(
                    self.path, f"{lost} of its people and removals, without a trace of who they were"
                )
            if self._heads.get().was_damaged:
                yield Damage(self.path, "parts from before an upgrade, which may have cost people or lines")
        except Damage as damage:
            yield damage

    def damage(self, *, deep: bool = True) -> list[Damage]:
        """What the scan finds wrong, each thing once."""
        return list({each.record: each for each in self.scan(deep=deep) if isinstance(each, Damage)}.values())

    @contextmanager
    def repairing(self) -> Iterator[bool]:
        """Write the file afresh from all that is whole, along with whatever the block writes.

        Gives whether records of state were lost. A damaged person stays, to be mended or removed.
        """
        has_head = bool(self._heads.copies())
        if not has_head and self.unsound_tables() & {"ledger", "removals", "people", "keys"}:
            raise DeviceFault(f"Too little of {self.path} can be read to repair it. {LAST_RESORT}")
        with self.rebuilding(), self.writing():
            if not has_head:
                self._heads.put(Head(slots=self._keyring.last_slot(), lost_state=True))
            lost_state = self._heads.get().lost_state
            self._heads.update(lost_state=False, was_damaged=False)
            self._ledger.rewrite()
            self._keyring.keep_only(self.people.drop_strays() | self.audit.drop_damaged())
            yield lost_state

    def _flaws(self) -> list[str]:
        """Damage that is nobody's and no line's."""
        with self.reading():
            now = self._heads.get()
            signs = {
                _LOST_STATE: now.lost_state,
                "one copy of the head": self._heads.copies() != [now] * len(head.TABLES),
                "one copy of the list of people and removals": not self._ledger.is_whole(),
            }
        signs[STRUCTURE] = bool(self.unsound_tables())
        return [flaw for flaw, found in signs.items() if found]

    def _unlock(self) -> Seal:
        """Check the format and the key before anything is written."""
        ours = self.readable_rows("PRAGMA application_id") == [(schema.APPLICATION_ID,)]
        if not ours or self.format < 1:
            raise DeviceFault(f"{self.path} is damaged, or is not an iriscap register. {LAST_RESORT}")
        if self.format > len(schema.MIGRATIONS):
            raise DeviceFault(
                f"{self.path} has format {self.format}, newer than this iriscap reads. Upgrade iriscap. "
                f"If no later one ever opened the file, it is damaged. {LAST_RESORT}"
            )
        if (key := find_key(self.folder)) is None:
            raise DeviceFault(
                f"The key of {self.path} is missing. Put {KEY_FILE} back beside it, or supply it as a "
                f"systemd credential. {LAST_RESORT}"
            )
        seal = Seal(key)
        for statement in _PROOFS_OF_KEY:
            for sealed, place in self.readable_rows(statement):
                with suppress(Broken):
                    seal.open(sealed, str(place))
                    return seal
        raise DeviceFault(f"{KEY_FILE} is the wrong key for {self.path}, or one is damaged. {LAST_RESORT}")

    def _prepare(self) -> None:
        """Migrate an older format: in place, or on a copy if the file is unsound or cannot be written."""
        if self.writable:
            leave_trace(self.folder)
            self.start_writing()
        if self.format == len(schema.MIGRATIONS):
            return
        with self.alone():
            unsound = self.unsound_tables()
            if not self.writable:
                self.use_copy()
            with self.rebuilding() if unsound and self.writable else nullcontext(), self.writing():
                if self.format == 1:
                    self._leave_format_1(unsound)
                schema.migrate(self.connection)
                with suppress(Damage):  # The scan reports it.
                    self.audit.summarise()
        if not self.writable:
            self.rows("PRAGMA query_only = ON")

    def _leave_format_1(self, unsound: set[str]) -> None:
        """It had no account of its records. Damage must stay in sight, and not be accounted for as whole."""
        state, lost_state = {}, "state" in unsound
        for key, sealed in self.rows("SELECT key, sealed FROM state WHERE key != ?", KEY_CHECK):
            try:
                state[key] = self.seal.open(sealed, f"state {key}").decode()
            except Broken:
                lost_state = True
        schema.migrate(self.connection, to=2)
        self._heads.put(Head(slots=self._keyring.last_slot(), state=state, lost_state=lost_state))
        self._ledger.rewrite()
        log_is_whole = self.audit.recount()
        removals_are_whole = all(removal.name_digest for removal in self.people.removals())
        self._heads.update(was_damaged=bool(unsound) or not (log_is_whole and removals_are_whole))
