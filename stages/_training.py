"""What the training stages share."""

import shutil
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from typing import Any

from rnc.checkpoints.folders import job_folder
from rnc.checkpoints.identity import conditions
from rnc.device import choose_device
from rnc.distributed.workers import ALONE, Workers
from rnc.model import Model
from rnc.store import Store
from rnc.tracking.tracker import Tracker
from rnc.training.health import TrainingFailed
from stages.freshness import LIBRARY, checksum, installed
from stages.job import Job
from stages.provenance import data_tags
from stages.receipts import retire


@contextmanager
def resumable(
    job: Job, tracker: Tracker, store: Store, name: str, settings: Mapping[str, Any], workers: Workers = ALONE
) -> Iterator[dict[str, Any]]:
    """Open the job's MLflow run and its checkpoints, or those that an interrupted attempt at it left.

    Yields the keywords `start`, `device`, `title` and `checkpoints`. Write the output within the block.
    `settings` are logged, and must include whatever was read from another stage, such as a searched rate.
    """
    start, device = Model.load(job.path("start")) if "start" in job.paths else None, choose_device()
    identity = {"settings": [job.settings, settings], "code": {part: _as_it_is(part) for part in job.code}}
    identity |= conditions(store, start, device, workers)
    with ExitStack() as stack:
        folder = job.checkpoints
        if workers.leads:  # The others never touch the folder.
            folder = stack.enter_context(job_folder(folder, f"{job.stage} {job.title}", identity))
        try:
            with tracker.run(name, settings, data_tags(store), folder.name):
                yield {"start": start, "device": device, "title": job.title, "checkpoints": folder}
        except TrainingFailed:
            if workers.leads:
                shutil.rmtree(folder, ignore_errors=True)
            raise
        if workers.leads:
            retire(folder, job.path("out"))


def _as_it_is(part: str) -> str | None:
    """The job's own entry may be out of date: a stage can be run without the plan, or on other libraries."""
    return installed(part.removeprefix(LIBRARY)) if part.startswith(LIBRARY) else checksum(part)
