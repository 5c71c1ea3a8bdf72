"""The numbers by which an access panel knows people. A number belongs to one enrolment, never to a name."""

from dataclasses import replace

from iriscap.access import Register
from iriscap.access.changes import note
from iriscap.access.terms import Terms
from iriscap.config import CARD_FIELDS, OsdpOptions
from iriscap.errors import BadInput
from iriscap.outputs.wiegand import require_fit
from iriscap.store import Person


def card_of(register: Register, name: str) -> int | None:
    person = register.store.people.named(name)
    return person.card if person else None


def set_card(register: Register, name: str, number: int | None, panel: OsdpOptions | None = None) -> Person:
    """Give a person a number that fits the panel's cards, or with None take theirs away."""
    store = register.store
    with store.writing():
        Terms.of(store).require_station()
        person = register.person(name)
        if number is not None:
            require_fit(number, panel.card_bits if panel else max(CARD_FIELDS))
            for other in store.people:
                if other.card == number and other.id != person.id:
                    raise BadInput(f"Card {number} belongs to {other.name}.")
        person = replace(person, card=number, version=person.version + 1)
        store.people.put(person)
        note(store, "card", person.name, "Taken away." if number is None else "Given.")
    return person
