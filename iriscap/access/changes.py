"""Changes to a store with their audit lines, for the register, a restore and a site alike."""

from iriscap.access.lockout import Lockout
from iriscap.access.timekeeping import clock_is_set, wall_time
from iriscap.clock import SystemClock
from iriscap.store import Line, Removal, Store
from iriscap.store.records import new_id


def note(
    store: Store,
    event: str,
    name: str | None = None,
    reason: str = "",
    *,
    outcome: str = "done",
    distance: float | None = None,
    liveness_checked: bool = False,
) -> None:
    """Add an audit line. Its reason must name nobody, since only the name can be taken out again."""
    line = Line(
        new_id(), wall_time(), clock_is_set(), event, outcome, name, reason, distance, liveness_checked
    )
    store.audit.add(line)


def erase(store: Store, removal: Removal, name: str | None = None, reason: str = "") -> None:
    """Carry out a removal, with an audit line if `name` is given."""
    with store.writing():
        store.people.remove(removal)
        Lockout(store, SystemClock(), removal.id).clear()
        if name is not None:
            note(store, "remove", name, reason)
        if removal.forget:
            store.audit.forget(removal.name_digest)
