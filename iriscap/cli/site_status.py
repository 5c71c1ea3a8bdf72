"""What `iriscap site status` says, as text and as facts."""

from dataclasses import asdict
from datetime import datetime, timedelta
from typing import TypeAlias

from iriscap.access import Register
from iriscap.access.site_policy import HOUR_S, SUSPENDED, SitePolicy, in_site
from iriscap.access.timekeeping import wall_time
from iriscap.cli.output import table
from iriscap.errors import DeviceFault
from iriscap.site import admin
from iriscap.site.link import Link
from iriscap.site.membership import Membership, shown_limit
from iriscap.site.roster import Revocation

Report: TypeAlias = tuple[str, dict[str, object]]


def of(register: Register) -> Report:
    policy = SitePolicy.of(register.store)
    if policy == SUSPENDED and not in_site(register.store):
        raise DeviceFault(
            "`iriscap site join` or `leave` was cut short, so nobody is admitted: run it again."
        )
    membership = Membership.of(register.store.folder)
    text, facts = _of_this_reader(register, membership, policy)
    if not membership.me.station:
        return text, facts
    with Link(register.store) as link:
        readers = admin.status(link)
        revoked = [of_revocation(each) for each in admin.still_deciding(link)]
    rows = [("Reader", "Role", "Groups", "Last in step", "Lag")]
    for each in readers:
        role, groups = "station" if each.station else "door", ", ".join(each.groups) or "-"
        rows.append((each.name, role, groups, _ago(each.last_contact_s), str(each.lag)))
    facts |= {"readers": [asdict(each) for each in readers], "revoked": [each for _, each in revoked]}
    return "\n\n".join([text, table(rows), *(each for each, _ in revoked)]), facts


def of_stations(register: Register) -> Report:
    """How far "in step" reaches: nobody can know what a station has done since it last reached the server."""
    policy = SitePolicy.of(register.store)
    stations = policy.contact.stations if policy.contact else {}
    text = [f"It has all that station {name} had done by {_shown(time)}." for name, time in stations.items()]
    strangers = [register.store.people.name_of(id) or id for id in policy.strangers]
    text += [f"It does not admit {name}, of whom the site has lost every record." for name in strangers]
    times = {name: _iso(time) for name, time in stations.items()}
    return "\n".join(text), {"stations": times, "strangers": strangers}


def of_revocation(revoked: Revocation) -> Report:
    contact, until = revoked.last_contact, revoked.decides_until
    text = (
        f"{revoked.name} is revoked, and may not know it: its last contact was at {_shown(contact)}. "
        f"If it cannot reach the server, it may go on deciding until {_shown(until)}, with the people it had."
    )
    return text, {"name": revoked.name, "last_contact": _iso(contact), "decides_until": _iso(until)}


def _of_this_reader(register: Register, membership: Membership, policy: SitePolicy) -> Report:
    name, hours, until = membership.me.name, membership.offline_hours, None
    age_s = policy.contact.age_s(register.clock) if policy.contact else None
    text = f"This is {name}. Last in step: {_ago(age_s)}. It may decide alone for {hours:g} h"
    if age_s is None or age_s > hours * HOUR_S:
        text += ". It admits nobody now: `iriscap site sync` gets in step, or says why it cannot."
    else:
        until = wall_time() + shown_limit(hours) - timedelta(seconds=age_s)
        text += f" from then, until {_shown(until)}, and knows of no removal or revocation since."
    detail, facts = of_stations(register)
    facts |= {"reader": name, "last_contact_s": age_s, "offline_hours": hours}
    facts |= {"decides_until": until and _iso(until), "hold_up": policy.hold_up or None}
    hold_up = policy.hold_up and f"It is not in step now. {policy.hold_up}"
    return "\n".join(filter(None, [text, hold_up, detail])), facts


def _ago(seconds: float | None) -> str:
    if seconds is None:
        return "never"
    return f"{seconds:.0f} s ago" if seconds < HOUR_S else f"{seconds / HOUR_S:.1f} h ago"


def _shown(time: datetime) -> str:
    return f"{time.astimezone():%Y-%m-%d %H:%M}"


def _iso(time: datetime) -> str:
    return time.isoformat(timespec="seconds")
