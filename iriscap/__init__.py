"""Iris recognition, from a button press or an eye image to a decision.

The names in `__init__.pyi` load on first use, so importing the package costs nothing until one is needed.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
