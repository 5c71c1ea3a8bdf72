"""Joining a site with the people whom a reader already has, and handing over before leaving one."""

from dataclasses import dataclass, replace
from pathlib import Path

from iriscap.access import Register
from iriscap.access.audit import note
from iriscap.access.codes import encode_samples
from iriscap.access.results import Progress
from iriscap.access.settings import Settings
from iriscap.access.site_policy import SUSPENDED, in_site
from iriscap.errors import BadInput, DeviceFault
from iriscap.site import records
from iriscap.site.link import Link
from iriscap.site.membership import Membership, Revoked, require_no_site
from iriscap.site.sync import sync


@dataclass(frozen=True)
class Joined:
    reader: str
    people: int
    merged: tuple[str, ...]
    withdrawn: tuple[str, ...]
    """This reader's people whom the site already has, or has removed."""
    hold_up: str
    """Why it is not yet in step, and so admits nobody. Empty if it is."""


def join(
    register: Register,
    invitation: Path,
    *,
    station_credentials: Path | None = None,
    progress: Progress | None = None,
) -> Joined:
    store, membership = register.store, Membership.read(invitation)
    require_no_site(store)
    with Link(store, membership) as link, link.turn():
        own = records.unknown(link.connection, store.people.changed_since(0))
        names = {id: person.name for id in own if (person := store.people.get(id))}
        own_removals = records.unknown(link.connection, [removal.id for removal in store.people.removals()])

    station = Membership.read(station_credentials) if station_credentials else membership
    if station.rosters[0] != membership.rosters[0]:
        raise BadInput(f"{station_credentials} belongs to another site.")
    if own and not station.me.station:
        raise BadInput(
            f"The site does not have {len(own)} of this reader's people. "
            "Merge them with --station-credentials, or remove them first."
        )
    with Link(store, replace(station, address=membership.address)) as link:
        if own:
            _refuse_namesakes(register, link, names)
        _start_afresh(register, own, own_removals)
        if station.me.station:
            # If this is cut short, the site's people are here with none of its policy.
            SUSPENDED.keep(store)
            sync(register, link, progress).require_sent()

    membership.keep(store)
    note(store, "site", reason="Joined.")
    with Link(store) as link:
        hold_up = sync(register, link, progress).hold_up
    merged = sorted(name for id, name in names.items() if store.people.get(id))
    withdrawn = sorted({*names.values()} - {*merged})
    return Joined(membership.me.name, len(store.people), tuple(merged), tuple(withdrawn), hold_up)


def hand_over(register: Register) -> None:
    """Before a station leaves: send its last changes, and see that another is left to remove people."""
    try:
        if not (in_site(register.store) and Membership.of(register.store.folder).me.station):
            return
    except Revoked:
        return
    try:
        with Link(register.store) as link:
            sync(register, link).require_sent()
    except DeviceFault as fault:
        raise DeviceFault(
            f"The site may lack this station's last changes: --force leaves all the same. {fault}"
        ) from fault
    if len(link.membership.roster.members) > 1 and not link.membership.other_stations:
        raise BadInput(
            "This is the site's only station, and without its key nobody could be removed from the doors. "
            "Add another with `iriscap site invite --station`, or give --force."
        )


def _refuse_namesakes(register: Register, link: Link, names: dict[str, str]) -> None:
    """Of two people with one name the merge would drop ours, so ask the administrator first."""
    ids, clashes = {name: id for id, name in names.items()}, []
    with link.turn(), link.reading():
        rows = records.select(link.connection, "true")
        for id, header in records.signed_headers(link.membership, rows):
            if header.person and header.person.name in ids:
                body = records.open_body(id, header, records.sealed_bodies(link.connection, [id])[id])
                theirs = encode_samples(body.samples)
                if ids[header.person.name] not in register.matcher.owners_of_stored(theirs):
                    clashes.append(header.person.name)
    if clashes:
        raise BadInput(
            f"The site has other eyes under these names: {', '.join(sorted(clashes))}. "
            "Remove those people here, and enrol them under other names."
        )


def _start_afresh(register: Register, own: set[str], own_removals: set[str]) -> None:
    """An order given before joining was about this reader's person, never the site's of the same name."""
    people = register.store.people
    with register.store.writing():
        Settings(Settings.of(register.store).time_zone).keep(register.store)  # The site's own come first.
        for removal in people.removals():
            if removal.id in own_removals:
                people.remove(replace(removal, orders=(), forget=False))
        for id in own:
            if (person := people.get(id)) and person.follows:
                people.put(replace(person, follows=()))
