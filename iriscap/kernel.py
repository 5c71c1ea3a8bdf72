"""How kernels are compiled: cached on disk, free of the GIL, and without checks.

Numba tests neither bounds nor divisors here, so callers check shapes first.
"""

import hashlib
import inspect
import re
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, ParamSpec, TypeVar, cast

import numpy as np
from numba import njit, types
from numba.core.caching import FunctionCache
from numba.extending import intrinsic

P = ParamSpec("P")
R = TypeVar("R")

_PACKAGE = Path(__file__).parent
_IMPORT = re.compile(r"^(?:from|import) iriscap([\w.]*)", re.MULTILINE)


def kernel(function: Callable[P, R]) -> Callable[P, R]:
    """Compile a function that Python calls."""
    compiled: Any = njit(nogil=True, error_model="numpy")(function)
    # Numba would stamp the cache with the kernel's own file alone, yet it compiles in the helpers and the
    # constants of other files too.
    compiled._cache = FunctionCache(function)
    compiled._cache._cache_file._source_stamp = _fingerprint(Path(inspect.getfile(function)))
    return cast(Callable[P, R], compiled)


def helper(function: Callable[P, R]) -> Callable[P, R]:
    """Compile a function that only kernels call. It needs no Python wrapper, so it compiles faster."""
    options: dict[str, Any] = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    return cast(Callable[P, R], njit(error_model="numpy", forceinline=True, **options)(function))


@cache
def _fingerprint(file: Path) -> bytes:
    """A digest of a source file, and of all that it imports from iriscap, directly or through others."""
    files = [file]
    for each in files:
        files += [other for other in _read(each)[1] if other not in files]
    return hashlib.sha256(b"".join(_read(each)[0] for each in files)).digest()


@cache
def _read(file: Path) -> tuple[bytes, list[Path]]:
    """A file's digest, and the files that it imports. A package stands for all the files in it."""
    source = file.read_text("utf-8")
    places = (_PACKAGE.joinpath(*name.split(".")) for name in _IMPORT.findall(source))
    imported = (sorted(at.rglob("*.py")) if at.is_dir() else [at.with_suffix(".py")] for at in places)
    return hashlib.sha256(source.encode()).digest(), list(dict.fromkeys(f for fs in imported for f in fs))


def _popcount(context: Any, word: Any) -> Any:
    return types.int64(types.uint64), lambda context, builder, signature, args: builder.ctpop(args[0])


popcount = cast(Callable[[np.uint64], int], intrinsic(_popcount))
"""For kernels: the processor's own count of a word's set bits, which LLVM also vectorises."""
