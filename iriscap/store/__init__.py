"""Records to disk: encrypted, durable and erasable. No policy lives here."""

from iriscap.store.records import Line, Person, Removal, Sample
from iriscap.store.store import Store

__all__ = ["Line", "Person", "Removal", "Sample", "Store"]
