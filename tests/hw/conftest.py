import importlib
from types import SimpleNamespace

import pytest


@pytest.fixture(scope="session")
def kit():
    """The modules that need the extra `kit`. They load late, so that the quick tests need none of it."""
    libraries = ("build123d", "gerbonara", "shapely")
    modules = {name: pytest.importorskip(name, reason="needs the `kit` extra") for name in libraries}
    ours = ("bought", "build", "dimensions", "layout", "printed")
    return SimpleNamespace(**modules, **{name: importlib.import_module(f"hw.{name}") for name in ours})
