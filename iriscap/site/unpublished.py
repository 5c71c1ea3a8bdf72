"""A station's enrolments that the server has not got yet, whose eyes another station may enrol first."""

from contextlib import suppress

from iriscap.access import Register
from iriscap.access.matcher import DUPLICATE_RATE
from iriscap.match import Gallery
from iriscap.site.server import Connection
from iriscap.store.damage import Damage
from iriscap.template import Template


def unknown_to(connection: Connection, ids: list[str], or_removed: bool = False) -> set[str]:
    """The ids of which the server has no record. Only a person's record has a body."""
    statement = "SELECT id FROM iriscap.records WHERE id = ANY(%s) AND (body IS NOT NULL OR NOT %s)"
    return set(ids) - {id for (id,) in (connection.execute(statement, [ids, or_removed]) if ids else ())}


class Unpublished:
    def __init__(self, register: Register, change: int) -> None:
        self._register = register
        self._gallery = Gallery()
        self.change = change
        """How far the register has been looked through."""

    def catch_up(self, connection: Connection) -> None:
        people = self._register.store.people
        change = people.last_change
        for id in unknown_to(connection, people.changed_since(self.change)):
            with suppress(Damage):  # They are never sent.
                for template in self._register.codes.templates(id):
                    self._gallery.add(id, template)
        self.change = change

    def owners(self, codes: list[bytes]) -> set[str]:
        if not len(self._gallery):
            return set()
        found = (
            self._gallery.identify(
                Template.from_bytes(code), false_accept_rate=DUPLICATE_RATE, probes=len(codes)
            )
            for code in codes
        )
        return {each.name for each in found if each is not None}
