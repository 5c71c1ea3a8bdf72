"""Says so when numba compiles, which makes a first run slow."""

import sys
from collections.abc import Sequence
from typing import Any

import typer


def announce_compiling() -> None:
    """Start listening when the first kernel is imported, so that other commands never load numba."""
    sys.meta_path.insert(0, _KernelImportWatch())


class _KernelImportWatch:
    def find_spec(self, name: str, path: Sequence[str] | None, target: object = None) -> None:
        if name == "iriscap.kernel":
            _listen()


def _listen() -> None:
    from numba.core import event

    class Notice(event.Listener):  # type: ignore[misc,unused-ignore]
        """Numba raises this event only for what it cannot load from its cache."""

        def __init__(self) -> None:
            self.announced: set[str] = set()

        def on_start(self, compiling: Any) -> None:
            module = compiling.data["dispatcher"].py_func.__module__
            if not module.startswith("iriscap."):
                return
            package = module.split(".")[1]
            if package not in self.announced:
                self.announced.add(package)
                typer.echo(f"Compiling the {package} kernels. Later runs reuse them.", err=True)

        def on_end(self, compiling: Any) -> None:
            pass

    event.register("numba:compile", Notice())
