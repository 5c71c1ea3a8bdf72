"""Everything that one register keeps: opening it, scanning it and repairing it."""

from collections.abc import Iterator
from contextlib import suppress
from fnmatch import fnmatchcase
from pathlib import Path
from typing import TypeVar

from iriscap.errors import DeviceFault
from iriscap.store import head, schema
from iriscap.store.audit import Audit
from iriscap.store.creation import DATABASE_FILE, KEY_CHECK, create_if_absent, leave_trace
from iriscap.store.damage import LAST_RESORT, Damage, faults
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
        if (text := self._heads.get().state.get(key)) == "":
            raise self._lost_state(key)
        return None if text is None else load(kind, text.encode())

    def keep(self, key: str, record: object) -> None:
        with self.writing():
            self._heads.update(state={**self._heads.get().state, key: dump(record).decode()})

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
            for id in self.people.changed_since(since):
                yield from self._person(id, deep)
            if deep:
                yield from self.audit.scan()
                yield from self._flaws()
            # Last, so that they include whoever was removed while the scan ran.
            yield from self.people.removals(since)
            if lost := self.people.lost:
                yield Damage(
                    self.path, f"{lost} of its people and removals, without a trace of who they were"
                )
        except Damage as damage:
            yield damage

    def damage(self, *, deep: bool = True) -> list[Damage]:
        """What the scan finds wrong, each thing once."""
        return list({each.record: each for each in self.scan(deep=deep) if isinstance(each, Damage)}.values())

    def repair(self) -> None:
        """Write the file afresh from all that is whole. A damaged person stays, to be mended or removed."""
        self._require_account()
        with self.rebuilding(), self.writing():
            try:
                old = self._heads.get()
            except Damage:
                self._heads.put(old := Head(slots=self._last_slot()))
            self._heads.update(state={key: text for key, text in old.state.items() if text})
            self._ledger.rewrite()
            self._keyring.keep_only(self.people.drop_strays() | self.audit.drop_damaged())

    def _require_account(self) -> None:
        """Without a head, nothing would tell a repair what it had lost."""
        try:
            for table in () if self._heads.copies() else ("ledger", "removals", "people", "keys"):
                self.rows(f"SELECT * FROM {table}")
        except Damage:
            raise DeviceFault(f"Too little of {self.path} can be read to repair it. {LAST_RESORT}") from None

    def _person(self, id: str, with_samples: bool) -> list[PersonRecord | Damage]:
        """Nothing for someone who has just been removed."""
        try:
            with self.reading():
                person = self.people.get(id)
                return (
                    [PersonRecord(person, self.people.samples(id) if with_samples else [])] if person else []
                )
        except Damage as damage:
            return [damage]

    def _flaws(self) -> list[Damage]:
        """Damage that has cost nothing yet, or only a record of state."""
        flaws = [self._lost_state(key) for key, text in self._heads.get().state.items() if not text]
        try:
            with self.reading():
                if self._heads.copies() != [self._heads.get()] * len(head.TABLES):
                    flaws.append(Damage(self.path, "one copy of the head"))
                if not self._ledger.is_whole():
                    flaws.append(Damage(self.path, "one copy of the list of people and removals"))
            # The samples have been read already, and would make this a long transaction.
            for (table,) in self.rows(
                "SELECT name FROM sqlite_schema WHERE type = 'table' AND name != 'samples'"
            ):
                self._require_sound(table)
            self._require_sound("sqlite_schema")  # This also checks the list of free pages.
        except Damage as damage:
            flaws.append(damage)
        return flaws

    def _require_sound(self, table: str) -> None:
        if self.value("SELECT * FROM pragma_integrity_check(?)", table) != "ok":
            raise Damage(self.path, "the structure of the file")

    def _lost_state(self, key: str) -> Damage:
        return Damage(self.path, f"the record of its {key.partition(' ')[0]}")

    def _last_slot(self) -> int:
        """For a register without a head. A destroyed key counts, unless its number is absurd."""
        slots = [slot for (slot,) in self.rows("SELECT rowid FROM keys")]
        return max((slot for slot in slots if slot <= len(slots) or self._keyring.has(slot)), default=0)

    def _unlock(self) -> Seal:
        """Check the format and the key before anything is written."""
        try:
            found = (
                self.value("PRAGMA user_version")
                if self.value("PRAGMA application_id") == schema.APPLICATION_ID
                else 0
            )
        except Damage:
            found = 0
        if found < 1:
            raise DeviceFault(f"{self.path} is damaged, or is not an iriscap register. {LAST_RESORT}")
        if found > len(schema.MIGRATIONS):
            raise DeviceFault(
                f"{self.path} has format {found}, newer than this iriscap reads ({len(schema.MIGRATIONS)}). "
                f"Upgrade iriscap. If no later one ever opened it, it is damaged. {LAST_RESORT}"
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
        raise DeviceFault(
            f"{KEY_FILE} is the wrong key for {self.path}, or one of them is damaged. {LAST_RESORT}"
        )

    def _prepare(self) -> None:
        if self.writable:
            leave_trace(self.folder)
            self.start_writing()
        if self.value("PRAGMA user_version") == len(schema.MIGRATIONS):
            return
        if not self.writable:
            self.use_copy()
            self._migrate()
            self.rows("PRAGMA query_only = ON")
            return
        try:
            self._migrate()
        except Damage:
            with self.rebuilding():
                self._migrate()

    def _migrate(self) -> None:
        with self.writing():
            from_first = schema.format_of(self.connection) == 1
            state = self._state_of_format_1() if from_first else {}
            schema.migrate(self.connection)
            if from_first:
                self._heads.put(Head(slots=self._last_slot(), state=state))
                self._ledger.rewrite()
                self.audit.recount()

    def _state_of_format_1(self) -> dict[str, str]:
        state = {}
        for key, sealed in self.rows("SELECT key, sealed FROM state NOT INDEXED WHERE key != ?", KEY_CHECK):
            state[str(key)] = ""
            with suppress(Broken):
                state[key] = self.seal.open(sealed, f"state {key}").decode()
        return state
