"""Many doors, one register, on PostgreSQL. Each reader decides from its own copy, which this keeps in step.

The names in `__init__.pyi` load on first use. `SiteSync` and `publish` need no psycopg outside a site.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
