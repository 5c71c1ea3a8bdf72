"""The numbers by which an access panel knows people. A number belongs to one enrolment, never to a name."""

from contextlib import suppress
from dataclasses import replace

from iriscap.access import Register
from iriscap.access.audit import note
from iriscap.access.site_policy import SitePolicy
from iriscap.config import CARD_FIELDS, OsdpOptions
from iriscap.errors import BadInput
from iriscap.store import Damage, Person, Store


class Cards:
    """Everybody's numbers, kept in step, since stations that are out of touch may give one out twice."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._numbers: dict[str, int | None] = {}
        self._change = 0
        self._catch_up()

    def number_of(self, name: str) -> int | None:
        """Raises BadInput if it is someone else's too: the panel would take the one for the other."""
        people = self._store.people
        with self._store.reading():
            person = people.named(name)
            if person is None or person.card is None:
                return None
            self._catch_up()
            others = (id for id, number in self._numbers.items() if number == person.card and id != person.id)
            if not all(map(people.removal, others)):
                raise BadInput("Two people have the same number: `iriscap cards list` names them.")
            return person.card

    def _catch_up(self) -> None:
        people = self._store.people
        with self._store.reading():
            for id in people.changed_since(self._change):
                with suppress(Damage):
                    self._numbers[id] = person.card if (person := people.get(id)) else None
            self._change = people.last_change


def set_card(register: Register, name: str, number: int | None, panel: OsdpOptions | None = None) -> Person:
    """Give a person a number that fits the panel's cards, or with None take theirs away."""
    store = register.store
    with store.writing():
        SitePolicy.of(store).require_station()
        person = register.person(name)
        if number is not None:
            _require_fit(number, panel.card_bits if panel else max(CARD_FIELDS))
            for other in store.people:
                if other.card == number and other.id != person.id:
                    raise BadInput(f"Card {number} belongs to {other.name}.")
        person = replace(person, card=number, version=person.version + 1)
        store.people.put(person)
        note(store, "card", person.name, "Taken away." if number is None else "Given.")
    return person


def _require_fit(number: int, bits: int) -> None:
    _, number_bits = CARD_FIELDS[bits]
    if not 0 <= number < 2**number_bits:
        raise BadInput(f"A {bits}-bit card has a number from 0 to {2**number_bits - 1}.")


def card_data(facility: int, number: int, bits: int) -> bytes:
    """A Wiegand card: parity, facility, number and parity, first bit first, padded to whole bytes."""
    _require_fit(number, bits)
    facility_bits, number_bits = CARD_FIELDS[bits]
    payload = f"{facility:0{facility_bits}b}{number:0{number_bits}b}"
    half = (len(payload) + 1) // 2  # Of an odd length, both halves take the middle bit.
    even, odd = payload[:half].count("1") % 2, 1 - payload[-half:].count("1") % 2
    return (int(f"{even}{payload}{odd}", 2) << -bits % 8).to_bytes((bits + 7) // 8)
