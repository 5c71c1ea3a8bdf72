"""Asking a program whether it objects to a grant. If it fails or dawdles, the door stays shut."""

import logging
import queue
import threading
from collections.abc import Callable

from iriscap.store import Person

log = logging.getLogger("iriscap")

PATIENCE_S = 3.0
"""About as long as a visitor stands still for an answer."""

Veto = Callable[[Person], object]
"""Returns a reason to refuse the person, or None to let them in."""


def objection_of(veto: Veto, person: Person) -> str:
    """Empty if there is none."""
    answers = queue.SimpleQueue[object]()

    def ask() -> None:
        try:
            answers.put(veto(person))
        except Exception:
            log.exception("The veto %r failed", veto)
            answers.put("The program that must agree has failed.")

    threading.Thread(target=ask, name="iriscap veto", daemon=True).start()
    try:
        answer = answers.get(timeout=PATIENCE_S)
    except queue.Empty:
        return f"The program that must agree did not answer within {PATIENCE_S:g} s."
    if not answer:
        return ""
    # The log can take a name out of its own column only.
    return (
        answer.replace(person.name, "this person") if isinstance(answer, str) else "A program refused them."
    )
