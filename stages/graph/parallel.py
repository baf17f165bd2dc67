"""`make repro JOBS=N`: run ready stages side by side. DVC still decides what each depends on and reruns."""

import subprocess
import sys
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from graphlib import TopologicalSorter

from dvc.repo import Repo

from stages.graph.slots import slot_environments

DVC = (sys.executable, "-m", "dvc")


def stale_graph() -> dict[str, set[str]]:
    """Each stage that may have to run, with those of them that it waits for."""
    with Repo() as repo:
        needs = {s.addressing: {n.addressing for n in repo.index.graph[s]} for s in repo.index.stages}
        stale = set(repo.status())
    for name in TopologicalSorter(needs).static_order():
        if needs[name] & stale:
            stale.add(name)
    return {name: upstream & stale for name, upstream in needs.items() if name in stale}


def reproduce(jobs: int) -> int:
    """After a failure no stage starts, and the running ones finish. Returns the exit status."""
    # These are quick, and what they write decides which other stages are stale.
    if status := subprocess.call([*DVC, "repro", "plan", "survey"]):
        return status

    order, slots = TopologicalSorter(stale_graph()), slot_environments(jobs)
    order.prepare()
    ready: list[str] = []
    running: dict[Future[int], tuple[str, int]] = {}
    with ThreadPoolExecutor(jobs) as pool:
        while running or (order.is_active() and not status):
            ready += order.get_ready()
            for slot in set(range(jobs)) - {slot for _, slot in running.values()}:
                if ready and not status:
                    command = [*DVC, "--wait-for-lock", "repro", "--single-item", name := ready.pop(0)]
                    running[pool.submit(subprocess.call, command, env=slots[slot])] = name, slot
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                order.done(running.pop(future)[0])
                status = status or future.result()
    return status


if __name__ == "__main__":
    if not sys.argv[1].isdecimal() or int(sys.argv[1]) < 1:
        sys.exit(f"JOBS must be a whole number of at least 1, not {sys.argv[1]!r}.")
    sys.exit(reproduce(int(sys.argv[1])))
