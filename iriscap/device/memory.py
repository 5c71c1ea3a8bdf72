"""Gives back the memory that starting took, which a resident process never needs again."""

import ctypes
import gc
import mmap
import platform
import re
from pathlib import Path

# A read-only part of a shared library, and how much of it the loader wrote to before it was protected.
_READ_ONLY = re.compile(rb"^(\w+)-(\w+) r-.p [^\n]*\.so\b.*?^Anonymous: +(\d+)", re.MULTILINE | re.DOTALL)
_M_MMAP_THRESHOLD = -3


def shed_start_up() -> None:
    """Much of the process is library code that ran once, above all LLVM. The rest is soon mapped again."""
    if platform.libc_ver()[0] != "glibc":
        return
    libc = ctypes.CDLL(None)
    # Frames this large go straight back to the system, or each thread that took a burst would keep its room.
    libc.mallopt(_M_MMAP_THRESHOLD, 8 << 20)
    gc.collect()
    libc.malloc_trim(0)
    for *span, written_kb in _READ_ONLY.findall(Path("/proc/self/smaps").read_bytes()):
        if int(written_kb) == 0:  # Only then can every page be had from the file again.
            start, end = (int(address, 16) for address in span)
            libc.madvise(ctypes.c_void_p(start), ctypes.c_size_t(end - start), mmap.MADV_DONTNEED)
