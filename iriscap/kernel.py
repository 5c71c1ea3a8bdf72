"""How kernels are compiled: cached on disk, free of the GIL, and without checks.

Numba tests neither bounds nor divisors here, so callers check shapes first. Its cache notices a change
only in a kernel's own file: after editing a kernel or a constant that another file's kernels use, delete
the `__pycache__` folders.
"""

from collections.abc import Callable
from typing import Any, ParamSpec, TypeVar, cast

import numpy as np
from numba import njit, types
from numba.extending import intrinsic

P = ParamSpec("P")
R = TypeVar("R")


def kernel(function: Callable[P, R]) -> Callable[P, R]:
    """Compile a function that Python calls."""
    return cast(Callable[P, R], njit(cache=True, nogil=True, error_model="numpy")(function))


def helper(function: Callable[P, R]) -> Callable[P, R]:
    """Compile a function that only kernels call. It needs no Python wrapper, so it compiles faster."""
    options: dict[str, Any] = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    return cast(Callable[P, R], njit(error_model="numpy", forceinline=True, **options)(function))


def _popcount(context: Any, word: Any) -> Any:
    return types.int64(types.uint64), lambda context, builder, signature, args: builder.ctpop(args[0])


popcount = cast(Callable[[np.uint64], int], intrinsic(_popcount))
"""For kernels: the processor's own count of a word's set bits, which LLVM also vectorises."""
