"""Side-by-side timing."""

import time
from collections.abc import Callable, Mapping


def best_times(jobs: Mapping[str, Callable[[], object]], seconds: float, rounds: int = 3) -> dict[str, float]:
    """Each job's fastest time in seconds.

    The jobs take turns, so that a busy spell slows them all, for at least `seconds` and `rounds`.
    """
    best = dict.fromkeys(jobs, float("inf"))
    deadline = time.perf_counter() + seconds
    while rounds > 0 or time.perf_counter() < deadline:
        rounds -= 1
        for name, job in jobs.items():
            start = time.perf_counter()
            job()
            best[name] = min(best[name], time.perf_counter() - start)
    return best
