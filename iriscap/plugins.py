"""Drivers and outputs from other packages, which name them as entry points. See docs/other-hardware.md."""

from importlib.metadata import entry_points
from typing import Any, Literal

from iriscap.errors import BadInput, DeviceFault, Error

Kind = Literal["boards", "cameras", "lights", "outputs"]


def start(kind: Kind, name: str, /, *arguments: object, **options: object) -> Any:
    """Call the entry point `name` of the group `iriscap.<kind>`, with its options from the configuration."""
    installed = entry_points(group=f"iriscap.{kind}")
    if name not in installed.names:
        names = ", ".join(sorted(installed.names)) or "none"
        raise BadInput(f"No installed package has {name!r} among its iriscap.{kind}. Installed: {names}.")
    try:
        return installed[name].load()(*arguments, **options)
    except Error:
        raise
    except (ImportError, TypeError, ValueError) as error:
        raise BadInput(f"{name!r} of iriscap.{kind} cannot start as it is configured: {error}") from error
    except Exception as error:
        raise DeviceFault(f"starting failed: {error}", part=name) from error
