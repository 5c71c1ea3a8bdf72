"""Iris recognition, from a button press or an eye image to a decision.

Names load on first use, so that importing the package costs nothing until a kernel is needed.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from iriscap.access import Decision as Decision
    from iriscap.access import Outcome as Outcome
    from iriscap.access import Register as Register
    from iriscap.capture import find_eyes as find_eyes
    from iriscap.errors import BadInput as BadInput
    from iriscap.errors import DeviceFault as DeviceFault
    from iriscap.errors import Error as Error
    from iriscap.errors import Reason as Reason
    from iriscap.errors import Retry as Retry
    from iriscap.iris import encode as encode
    from iriscap.match import Gallery as Gallery
    from iriscap.match import Match as Match
    from iriscap.match import compare as compare
    from iriscap.match import distances as distances
    from iriscap.optics import Rig as Rig
    from iriscap.reader import Reader as Reader
    from iriscap.template import Template as Template
    from iriscap.values import Burst as Burst
    from iriscap.values import Circle as Circle
    from iriscap.values import Eye as Eye

_NAMES = {
    "access": ("Decision", "Outcome", "Register"),
    "capture": ("find_eyes",),
    "errors": ("BadInput", "DeviceFault", "Error", "Reason", "Retry"),
    "iris": ("encode",),
    "match": ("Gallery", "Match", "compare", "distances"),
    "optics": ("Rig",),
    "reader": ("Reader",),
    "template": ("Template",),
    "values": ("Burst", "Circle", "Eye"),
}
_MODULE_OF = {name: module for module, names in _NAMES.items() for name in names}

__all__ = list(_MODULE_OF)


def __getattr__(name: str) -> object:
    if name not in _MODULE_OF:
        raise AttributeError(f"module 'iriscap' has no attribute {name!r}")
    value = globals()[name] = getattr(import_module(f"iriscap.{_MODULE_OF[name]}"), name)
    return value


def __dir__() -> list[str]:
    return sorted(__all__)
