"""Noticing a group that no door is in, which is most often a typing error that shuts someone out."""

from collections.abc import Iterable

from iriscap.access.names import clean_names
from iriscap.access.site_policy import SitePolicy, in_site
from iriscap.site.membership import Membership
from iriscap.store import Store
from iriscap.store.records import PersonRecord


def warning_about(store: Store, groups: Iterable[str]) -> str | None:
    """A warning, and no refusal, since people may be given a group before its door is fitted."""
    if not (groups := clean_names(groups)):
        return None
    if in_site(store):
        known = {group for member in Membership.of(store.folder).roster.members for group in member.groups}
    elif (own := SitePolicy.of(store).groups) is not None:
        known = set(own)
    else:
        return "This reader belongs to no site, so it admits everyone, whatever their groups."
    if not (unknown := [group for group in groups if group not in known]):
        return None
    which = "group {}, so it admits" if len(unknown) == 1 else "groups {}, so they admit"
    return (
        f"No door is in the {which.format(', '.join(unknown))} nobody. "
        f"The doors' groups: {', '.join(sorted(known)) or 'none'}."
    )


def in_use(store: Store) -> set[str]:
    return {group for each in store.scan() if isinstance(each, PersonRecord) for group in each.person.groups}
