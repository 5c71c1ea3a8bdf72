"""`Register`: the policy, written once for every caller. It is handed eyes and knows no camera."""

from iriscap.access.register import Register
from iriscap.access.results import Decision, Enrolled, Health, Likeness, Outcome, Restored
from iriscap.access.streams import Glimpse, Stream
from iriscap.store import Line, Person

__all__ = [
    "Decision",
    "Enrolled",
    "Glimpse",
    "Health",
    "Likeness",
    "Line",
    "Outcome",
    "Person",
    "Register",
    "Restored",
    "Stream",
]
