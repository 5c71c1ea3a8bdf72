"""The resident process: one API, the socket and the console that expose it, and systemd's watchdog.

Commands import `client` alone, which loads no image code.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach(__name__, ["api", "client"])
