"""`Register`: the policy, written once for every caller. It is handed eyes and knows no camera."""

from iriscap.access.audit import Filters
from iriscap.access.details import Details
from iriscap.access.register import Register
from iriscap.access.results import Decision, Enrolled, Health, Likeness, Outcome, Restored
from iriscap.access.settings import Settings
from iriscap.access.streams import Glimpse, Stream
from iriscap.access.terms import Bar, SiteTime
from iriscap.actors import Origin, acting, actor
from iriscap.store import Line, Person

__all__ = [
    "Bar",
    "Decision",
    "Details",
    "Enrolled",
    "Filters",
    "Glimpse",
    "Health",
    "Likeness",
    "Line",
    "Origin",
    "Outcome",
    "Person",
    "Register",
    "Restored",
    "Settings",
    "SiteTime",
    "Stream",
    "acting",
    "actor",
]
