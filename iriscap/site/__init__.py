"""Many doors, one register, on PostgreSQL. Each reader decides from its own copy, which this keeps in step.

Only `SiteSync` is handed on here: it works without psycopg on a reader that belongs to no site.
"""

from iriscap.site.background import SiteSync

__all__ = ["SiteSync"]
