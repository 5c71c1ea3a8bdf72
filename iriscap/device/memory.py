"""Gives back the memory that starting took, which a resident process never needs again."""

import ctypes
import gc
import mmap
import platform
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

# A read-only part of a shared library, and how much of it the loader wrote to before it was protected.
_READ_ONLY = re.compile(rb"^(\w+)-(\w+) r-.p [^\n]*\.so\b.*?^Anonymous: +(\d+)", re.MULTILINE | re.DOTALL)
_M_MMAP_THRESHOLD, _M_ARENA_MAX = -3, -8
_BLAS = "scipy.linalg.cython_blas"


@contextmanager
def without_scipy() -> Iterator[None]:
    """Numba loads SciPy and a second BLAS wherever they are installed, and no kernel uses them."""
    hidden = sys.modules.setdefault(_BLAS, None) is None  # type: ignore[arg-type]
    try:
        yield
    finally:
        if hidden:
            del sys.modules[_BLAS]


@contextmanager
def making_room() -> Iterator[None]:
    """Round a rare job that holds more than a burst. It takes too long for a press."""
    shed_start_up()
    try:
        yield
    finally:
        shed_start_up()


def shed_start_up() -> None:
    """Much of the process is library code that ran once, above all LLVM. The rest is soon mapped again."""
    if platform.libc_ver()[0] != "glibc":
        return
    libc = ctypes.CDLL(None)
    # Large frames go straight back to the system, and threads share one heap, or each would keep its room.
    libc.mallopt(_M_MMAP_THRESHOLD, 8 << 20)
    libc.mallopt(_M_ARENA_MAX, 1)
    gc.collect()
    libc.malloc_trim(0)
    for *span, written_kb in _READ_ONLY.findall(Path("/proc/self/smaps").read_bytes()):
        if int(written_kb) == 0:  # Only then can every page be had from the file again.
            start, end = (int(address, 16) for address in span)
            libc.madvise(ctypes.c_void_p(start), ctypes.c_size_t(end - start), mmap.MADV_DONTNEED)
