"""Editing a person in such a way that edits at two stations can be put together afterwards.

A record falls into parts that are edited apart, and it lists the edits of each. Of two copies of a part,
the one with more edits stands. Suspensions add up instead, so that nobody lifts one unheard of.
"""

import secrets
from dataclasses import replace
from typing import Any

from iriscap.store.records import Person

PARTS = {
    "name": ("name", "former_names", "follows"),
    "samples": ("eyes", "samples", "sample_set"),
    "suspension": ("suspensions", "lifted"),
    **{name: (name,) for name in ("groups", "valid_from", "valid_until", "hours")},
    **{name: (name,) for name in ("member_number", "note", "consent")},
}
"""Each with its fields. The card is counted apart, as older releases count it."""


def edit_id() -> str:
    """It need only differ from those of the few other edits of one person."""
    return secrets.token_hex(4)


def edited(person: Person, **fields: Any) -> Person:
    touched = (part for part, names in PARTS.items() if fields.keys() & set(names))
    edits = {**person.edits, **{part: (*person.edits.get(part, ()), edit_id()) for part in touched}}
    return replace(
        person, **fields, edits=edits, version=person.version + 1, groups_version=person.groups_version + 1
    )


def part_of(person: Person, part: str) -> dict[str, Any]:
    return {name: getattr(person, name) for name in PARTS[part]}
