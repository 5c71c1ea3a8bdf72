"""Gives back the memory that loading the kernels took, which a resident process never needs again."""

import ctypes
import gc
import mmap
import platform
from pathlib import Path


def shed_compiler() -> None:
    """LLVM's code is a quarter of the process. Should it be called after all, the kernel maps it in again."""
    if platform.libc_ver()[0] != "glibc":
        return
    libc = ctypes.CDLL(None)
    gc.collect()
    libc.malloc_trim(0)
    for mapping in Path("/proc/self/maps").read_bytes().splitlines():
        span, permissions, *_, path = mapping.split()
        # Code alone: its pages are those of the file, whereas data has been written to since.
        if permissions == b"r-xp" and b"libllvmlite" in path:
            start, end = (int(address, 16) for address in span.split(b"-"))
            libc.madvise(ctypes.c_void_p(start), ctypes.c_size_t(end - start), mmap.MADV_DONTNEED)
