"""The threads that make batches: how many, and when they work."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import islice

import torch

from rnc.errors import UserError

# Each thread holds a batch in memory.
_MOST_THREADS = 8


def thread_count(device: torch.device) -> int:
    if wanted := os.environ.get("RNC_LOADER_WORKERS"):
        if not wanted.isdecimal() or int(wanted) < 1:
            raise UserError(
                f"RNC_LOADER_WORKERS is {wanted!r}. Set it to a whole number from 1, or unset it."
            )
        return int(wanted)
    return min(torch.get_num_threads() if device.type == "cpu" else os.cpu_count() or 1, _MOST_THREADS)


def in_rounds(make: Callable, jobs: Iterable, threads: int) -> Iterator:
    """`map(make, jobs)`, `threads` jobs at a time, and none while the caller works."""
    if threads == 1:
        yield from map(make, jobs)
        return
    waiting = iter(jobs)
    with ThreadPoolExecutor(threads) as pool:
        while ready := list(pool.map(make, islice(waiting, threads))):
            yield from ready


def ahead(make: Callable, jobs: Iterable, threads: int) -> Iterator:
    """`map(make, jobs)`, with the next `threads` jobs under way while the caller works."""
    coming: deque[Future] = deque()
    with ThreadPoolExecutor(threads) as pool:
        for job in jobs:
            coming.append(pool.submit(make, job))
            if len(coming) > threads:
                yield coming.popleft().result()
        while coming:
            yield coming.popleft().result()
