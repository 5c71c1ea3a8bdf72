"""How kernels are compiled: cached on disk, free of the GIL, and without checks.

Numba tests neither bounds nor divisors here, so callers check shapes first. Its cache notices a change
only in a kernel's own file: after editing a kernel or a constant that another file's kernels use, delete
the `__pycache__` folders.
"""

from collections.abc import Callable
from typing import ParamSpec, TypeVar, cast

from numba import njit

P = ParamSpec("P")
R = TypeVar("R")


def kernel(function: Callable[P, R]) -> Callable[P, R]:
    """Compile a function that Python calls."""
    return cast(Callable[P, R], njit(cache=True, nogil=True, error_model="numpy")(function))


def helper(function: Callable[P, R]) -> Callable[P, R]:
    """Compile a function that only kernels call. It needs no Python wrapper, so it compiles faster."""
    options = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True, "forceinline": True}
    return cast(Callable[P, R], njit(error_model="numpy", **options)(function))
