"""Many doors, one register, on PostgreSQL. Each reader decides from its own copy, which this keeps in step.

The names handed on here work without psycopg on a reader that belongs to no site.
"""

from iriscap.site.background import SiteSync, publish

__all__ = ["SiteSync", "publish"]
