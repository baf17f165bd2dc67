"""Runs a reading's jobs across cores, in order, with a bounded amount in flight."""

import os
import re
from collections import deque
from collections.abc import Callable, Generator, Iterable, Sequence
from concurrent.futures import BrokenExecutor, Future
from typing import TypeAlias

from rnc.errors import UserError
from rnc.parent import end_with_parent
from rnc.prepare.reading import DamagedFile, Job, LeftOut, Note, Reading
from rnc.store import Sample

Outcome: TypeAlias = list[Sample | LeftOut | Note]
Convert: TypeAlias = Callable[[Job], Iterable[Sample | LeftOut | Note]]

# Fewer tasks of small jobs are done before a pool would have started.
_TASKS_WORTH_A_POOL = 24
# Beyond this the one writer is the limit, and each further worker only costs memory.
_MOST_WORKERS = 8
# Of a stage's 2 GB. The rest is for the process that lists and writes.
_MEGABYTES_FOR_WORKERS = 1400
_ONE_THREAD = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"), "1"
)
# What would make an error's text differ between machines or runs: folders and memory addresses.
_PARTICULARS = re.compile(r"(?<![\w.])/(?:[^/'\"\n]+/)+| at 0x[0-9a-f]+")

_worker_convert: Convert


def outcomes(reading: Reading, workers: int | None) -> Generator[Outcome, None, None]:
    """What each job gave, in the order of the jobs. `workers=None` chooses by cores, memory and work."""
    step = reading.jobs_per_task
    tasks = [reading.jobs[start : start + step] for start in range(0, len(reading.jobs), step)]
    if workers is None and step > 1 and len(tasks) < _TASKS_WORTH_A_POOL:
        workers = 1
    if workers is None:
        from joblib import cpu_count

        workers = min(cpu_count(), _MOST_WORKERS, _MEGABYTES_FOR_WORKERS // reading.worker_megabytes)
    if min(workers, len(tasks)) > 1:
        yield from _pooled(reading.convert, tasks, min(workers, len(tasks)))
    else:
        yield from (_attempt(reading.convert, job) for job in reading.jobs)


def _pooled(convert: Convert, tasks: list[Sequence[Job]], workers: int) -> Generator[Outcome, None, None]:
    # Unlike a fork, loky inherits no open HDF5 file or thread pool; unlike spawn, it needs no main guard.
    from joblib.externals.loky import ProcessPoolExecutor

    pool = ProcessPoolExecutor(workers, initializer=_start, initargs=(convert, os.getpid()), env=_ONE_THREAD)
    running: deque[Future[list[Outcome]]] = deque()
    done = 0
    try:
        while done < len(tasks):
            for task in tasks[done + len(running) : done + 2 * workers]:
                running.append(pool.submit(_run, task))
            yield from running.popleft().result()
            done += 1
    except BrokenExecutor as error:
        raise UserError(
            f"A worker died at or soon after {tasks[done][0].id}, most likely for lack of memory. "
            "Free some, or allow fewer cores with LOKY_MAX_CPU_COUNT."
        ) from error
    finally:
        pool.shutdown(kill_workers=done < len(tasks))


def _start(convert: Convert, parent: int) -> None:
    global _worker_convert
    end_with_parent(parent)
    _worker_convert = convert


def _run(task: Sequence[Job]) -> list[Outcome]:
    return [_attempt(_worker_convert, job) for job in task]


def _attempt(convert: Convert, job: Job) -> Outcome:
    try:
        return list(convert(job))
    except (MemoryError, ImportError, UserError):
        raise  # The machine's fault: leaving the file out would change the data silently.
    except DamagedFile as error:
        reason, detail = error.reason, error.detail
    except Exception as error:
        reason, detail = "unreadable file", f"{type(error).__name__}: {error}"
    return [LeftOut(job.id, reason, _PARTICULARS.sub("", detail), damaged=True)]
