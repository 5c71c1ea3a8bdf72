"""Keeping a resident register in step with its site."""

import logging
import threading
import time
from typing import Self

from iriscap.access import Register
from iriscap.access.terms import MEMBERSHIP_FILE, count_time_offline
from iriscap.errors import Error

CHECK_IN_S = 30.0
POLL_S = 0.1
"""How soon a change made on this reader, by any process, is noticed."""
RETRY_S = 2.0

_log = logging.getLogger(__name__)


class SiteSync:
    """A thread that runs inside a `with` block. It idles while the reader belongs to no site."""

    def __init__(self, register: Register) -> None:
        self._register = register
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._run, name="site", daemon=True)
        self.problem: str | None = None
        """Why the last round failed, if it did."""

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stopping.set()
        self._thread.join(
            timeout=5
        )  # A dead network must not hold up a shutdown. Any round can be cut short.

    def _run(self) -> None:
        counted = time.monotonic()
        while not self._stopping.is_set():
            try:
                if (self._register.store.folder / MEMBERSHIP_FILE).exists():
                    if time.monotonic() - counted > CHECK_IN_S:
                        count_time_offline(self._register.store, self._register.clock)
                        counted = time.monotonic()
                    self._stay_in_step()
            except Exception as error:  # The door outlives whatever the link does.
                if str(error) != self.problem:
                    _log.warning(
                        "Not in step with the site: %s", error, exc_info=not isinstance(error, Error)
                    )
                self.problem = str(error)
            self._stopping.wait(RETRY_S)

    def _stay_in_step(self) -> None:
        from iriscap.site.link import Link
        from iriscap.site.server import listen, notified
        from iriscap.site.sync import has_unpushed, sync

        store = self._register.store
        with Link(store) as link:
            listen(link.connection)
            while not self._stopping.is_set():
                sync(self._register, link)
                self._register.warm()
                self.problem = None
                due = time.monotonic() + min(CHECK_IN_S, link.membership.offline_hours * 3600 / 3)
                while not (
                    self._stopping.is_set() or notified(link.connection, POLL_S) or has_unpushed(link)
                ):
                    if time.monotonic() > due or link.cursor.logged < store.audit.last_number:
                        break
