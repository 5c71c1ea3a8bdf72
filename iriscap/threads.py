"""Long work on every core."""

import os
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import islice
from typing import TypeVar

_Job = TypeVar("_Job")
_Result = TypeVar("_Result")

_JOBS_AHEAD = 8
"""For each core. Results wait in memory until the caller takes them."""


def in_threads(
    work: Callable[[_Job], _Result], jobs: Sequence[_Job], progress: Callable[[int, int], None]
) -> Iterator[_Result]:
    """The results in order. Threads are enough, since kernels and image decoders release the GIL."""
    cores = os.cpu_count() or 1
    pool = ThreadPoolExecutor(cores)
    started = (pool.submit(work, job) for job in jobs)
    try:
        waiting: deque[Future[_Result]] = deque(islice(started, cores * _JOBS_AHEAD))
        for done in range(1, len(jobs) + 1):
            waiting.extend(islice(started, 1))
            yield waiting.popleft().result()
            progress(done, len(jobs))
    finally:
        pool.shutdown(cancel_futures=True)
