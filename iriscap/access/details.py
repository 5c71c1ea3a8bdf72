"""What a keeper types about a person, checked and brought into the form in which it is stored."""

import unicodedata
from dataclasses import replace
from datetime import datetime
from typing import Any, TypedDict

from iriscap.access.dates import When, end_of, read_when, start_of
from iriscap.access.hours import read_hours
from iriscap.access.names import clean_text
from iriscap.access.terms import SiteTime
from iriscap.actors import actor
from iriscap.errors import BadInput
from iriscap.store import Person, Store
from iriscap.store.records import Consent, spelled

LONGEST_NOTE = 1000
LONGEST_NUMBER = 40
_NO_LIMIT = ("", "-", "none", "no limit", "unlimited", "always", "any", "any time", "anytime", "forever")
_NO_CONSENT = (
    *("no", "n", "false", "0", "-", "none", "n/a"),
    *("not given", "not yet", "pending", "refused", "declined", "withdrawn"),
)
_ALL_WEEK = "Mon-Sun 00:00-24:00"


class Details(TypedDict, total=False):
    """A detail that is left out stays as it is. None, or empty text, takes it away."""

    valid_from: When | str | None
    """The first day, or the moment, at which they are admitted."""
    valid_until: When | str | None
    """The last day on which they are admitted, or the moment at which that ends."""
    hours: str | None
    """Such as "Mon-Fri 08:00-18:00; Sat 10:00-14:00"."""
    member_number: str | int | None
    note: str | None
    consent: str | None
    """How they gave it, such as "Signed form". The register adds when, and who recorded it."""


def checked_details(store: Store, person: Person, details: Details) -> dict[str, Any]:
    """The fields of `person` that the details change. Raises BadInput if any cannot be used."""
    now = SiteTime.of(store)
    fields = {name: _stored(name, given, now) for name, given in details.items()}
    changed, zone = replace(person, **fields), now.time.tzinfo
    first, last = changed.valid_from, changed.valid_until
    if first and last and start_of(first, zone) >= end_of(last, zone):
        raise BadInput(f"Their access would end ({spelled(last)}) before it begins ({spelled(first)}).")
    if changed.member_number not in ("", person.member_number):
        _require_free(store, changed)
    return {name: value for name, value in fields.items() if value != getattr(person, name)}


def described(fields: dict[str, Any]) -> str:
    """For the log. It gives the terms in full, but nothing by which a forgotten person could be known."""
    sentences = []
    for name, value in fields.items():
        if name in ("valid_from", "valid_until"):
            value = spelled(value)
        elif value and name != "hours":
            value = "recorded"
        sentences.append(f"{name.replace('_', ' ').capitalize()}: {value or 'none'}.")
    return " ".join(sentences)


def _stored(name: str, given: Any, now: SiteTime) -> Any:
    no_limit = (*_NO_LIMIT, "never") if name == "valid_until" else _NO_LIMIT
    lifts_limit = given is None or (isinstance(given, str) and given.strip().lower() in no_limit)
    text = "" if given is None else given
    match name:
        case "valid_from" | "valid_until":
            return None if lifts_limit else _when(given, now)
        case "hours":
            hours = "" if lifts_limit else str(read_hours(str(given)))
            return "" if hours == _ALL_WEEK else hours
        case "member_number":
            return clean_text(unicodedata.normalize("NFKC", str(text)), "member number", LONGEST_NUMBER)
        case "note":
            return _lines(text, "note")
        case "consent":
            how = _lines(text, "note of consent")
            if how.lower().rstrip(".") in _NO_CONSENT:
                raise BadInput(f"{how!r} says that they have not given consent, so it is no record of it.")
            return Consent(now.time, actor(), how) if how else None
    raise BadInput(f"A person has no {name!r}: choose from {', '.join(Details.__annotations__)}.")


def _when(given: When | str, now: SiteTime) -> When:
    when = read_when(given, now.time)
    if not now.known and when != read_when(given, now.time.replace(year=2000, month=1)):
        raise BadInput(f"The reader does not know the time, so give a whole date in the place of {given!r}.")
    return when.replace(second=0, microsecond=0, tzinfo=None, fold=0) if isinstance(when, datetime) else when


def _lines(text: object, what: str) -> str:
    if not isinstance(text, str) or len(text) > LONGEST_NOTE:
        raise BadInput(f"A {what} must be text of up to {LONGEST_NOTE:,} characters.")
    return "\n".join(clean_text(line, what, LONGEST_NOTE) for line in text.expandtabs().splitlines()).strip()


def _require_free(store: Store, person: Person) -> None:
    wanted = person.member_number.casefold()
    for id, number in store.people.member_numbers().items():
        if number.casefold() == wanted and id != person.id:
            raise BadInput(f"Member number {number} belongs to {store.people.name_of(id)}.")
