"""Keeping a register in step with its site: all the time, or once after a change."""

import logging
import threading
import time
from typing import Self

from iriscap.access import Register
from iriscap.access.results import Progress
from iriscap.access.site_policy import HOUR_S, count_time_offline, in_site
from iriscap.errors import DeviceFault, Error

CHECK_IN_S = 30.0
POLL_S = 0.1
"""How soon a change made on this reader, by any process, is noticed."""
RETRY_S = 2.0

_log = logging.getLogger(__name__)


def publish(register: Register, name: str | None = None, progress: Progress | None = None) -> str:
    """Send a station's changes to its site now. Outside a site it does nothing.

    Raises DeviceFault unless the server has them all, or if another station has overruled the last change to
    the person with this `name`. Returns what else keeps the site from being in step, if anything.
    """
    if not in_site(register.store):
        return ""
    from iriscap.site.link import Link
    from iriscap.site.sync import sync

    unsent = (
        "The doors do not know yet. The change is kept here, and the service or `iriscap site sync` sends it."
    )
    try:
        with Link(register.store) as link:
            standing = sync(register, link, progress)
    except DeviceFault as fault:
        raise DeviceFault(f"{unsent} {fault}") from fault
    standing.require_sent()
    for line in register.log(name=name, last=1) if name else ():
        if line.outcome == "withdrawn":
            raise DeviceFault(f"The change to {name} was withdrawn. {line.reason}")
    return standing.hold_up


class SiteSync:
    """A thread that keeps a register in step while a `with` block runs. Outside a site it idles."""

    def __init__(self, register: Register) -> None:
        self._register = register
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._run, name="site", daemon=True)
        self._counted = time.monotonic()
        self.problem: str | None = None
        """Why the last round did not end in step, if it did not."""

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stopping.set()
        # A dead network must not hold up a shutdown. Any round can be cut short.
        self._thread.join(timeout=5)

    def _run(self) -> None:
        while not self._stopping.is_set():
            try:
                if in_site(self._register.store):
                    self._count_time_offline()
                    self._stay_in_step()
                else:
                    self.problem = None
            except Exception as error:  # The door outlives whatever the link does.
                self._note(str(error), unexpected=not isinstance(error, Error))
            self._stopping.wait(RETRY_S)

    def _stay_in_step(self) -> None:
        from iriscap.site.link import Link
        from iriscap.site.server import listen, notified
        from iriscap.site.sync import sync

        store = self._register.store
        with Link(store) as link:
            listen(link.connection)
            while not self._stopping.is_set():
                seen = store.people.last_change, store.audit.last_number
                self._note(sync(self._register, link).hold_up or None)
                self._count_time_offline()
                self._register.warm()
                due = time.monotonic() + min(CHECK_IN_S, link.membership.offline_hours * HOUR_S / 3)
                while not (self._stopping.is_set() or notified(link.connection, POLL_S)):
                    if time.monotonic() > due or seen != (store.people.last_change, store.audit.last_number):
                        break

    def _count_time_offline(self) -> None:
        if self.problem and time.monotonic() - self._counted > CHECK_IN_S:
            count_time_offline(self._register.store, self._register.clock)
            self._counted = time.monotonic()

    def _note(self, problem: str | None, unexpected: bool = False) -> None:
        if problem and problem != self.problem:
            _log.warning("Not in step with the site: %s", problem, exc_info=unexpected)
        self.problem = problem
