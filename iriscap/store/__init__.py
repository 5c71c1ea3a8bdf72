"""Records to disk: encrypted, durable and erasable. No policy lives here."""

from iriscap.store.damage import Damage
from iriscap.store.records import Line, Person, PersonRecord, Removal, Sample
from iriscap.store.store import Store

__all__ = ["Damage", "Line", "Person", "PersonRecord", "Removal", "Sample", "Store"]
