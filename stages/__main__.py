"""`python -m stages JOB` runs the stage that a job file describes."""

import gc
import importlib
import os
import sys
from contextlib import ExitStack, closing
from pathlib import Path

from rnc.errors import exit_on_user_error
from rnc.tracking.tracker import Unrecorded
from stages.job import Job
from stages.launch import launch
from stages.provenance import start_tracker

_TRACKED = ("search", "train", "heads", "evaluate", "report")


def main(path: Path) -> None:
    # Idle threads spin a hundred times longer by default, which makes steps crawl once the cores are shared.
    os.environ.setdefault("GOMP_SPINCOUNT", "3000")
    job = Job.load(path)
    with exit_on_user_error(job.title), ExitStack() as stack:
        leads, tracker = launch(job.stage, path), []
        # The tracker starts first, so that MLflow loads on another core while torch loads on this one.
        if job.stage in _TRACKED:
            tracker = [stack.enter_context(closing(start_tracker(job))) if leads else Unrecorded()]
        gc.disable()  # Collecting during these imports doubles their time.
        stage = importlib.import_module(f"stages.{job.stage}")
        gc.freeze()
        gc.enable()
        stage.run(job, *tracker)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
