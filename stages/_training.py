"""What the training stages share."""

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
from stages.job import Job
from stages.provenance import data_tags


@contextmanager
def resumable(
    job: Job, tracker: Tracker, store: Store, name: str, settings: Mapping[str, Any], workers: Workers = ALONE
) -> Iterator[dict[str, Any]]:
    """Open the job's MLflow run and its checkpoints, or those that an interrupted attempt at it left.

    Yields the keywords `start`, `device`, `title` and `checkpoints`. Write the output within the block.
    `settings` are logged, and must include whatever was read from another stage, such as a searched rate.
    """
    start, device = Model.load(job.path("start")) if "start" in job.paths else None, choose_device()
    identity = {"settings": [job.settings, settings], "code": job.code}
    identity |= conditions(store, start, device, workers)
    failure = None
    with ExitStack() as stack:
        folder = job.checkpoints
        if workers.leads:  # The others never touch the folder.
            folder = stack.enter_context(job_folder(folder, f"{job.stage} {job.title}", identity))
        try:
            with tracker.run(name, settings, data_tags(store), folder.name):
                yield {"start": start, "device": device, "title": job.title, "checkpoints": folder}
        except TrainingFailed as error:
            failure = error  # Its checkpoints are of no use.
        # DVC accepts the output only when the stage has ended, so the checkpoints outlast this wait.
        tracker.close()
    if failure:
        raise failure
