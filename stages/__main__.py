"""`python -m stages JOB` runs the stage that a job file describes. `python -m stages plan` writes those."""

import gc
import importlib
import os
import sys
from contextlib import ExitStack, closing
from pathlib import Path

from rnc.errors import exit_on_user_error
from rnc.parent import end_with_parent
from rnc.tracking.tracker import Unrecorded
from stages.freshness import refuse_outdated
from stages.job import Job
from stages.launch import TRACKED, launch
from stages.provenance import record_origin, start_tracker
from stages.receipts import remove_recorded
from stages.threads import pin_threads


def main(argument: str) -> None:
    # DVC and torchrun leave their children running when killed, which would keep the checkpoints in use.
    if os.environ.keys() & {"DVC_STAGE", "TORCHELASTIC_RUN_ID"}:
        end_with_parent(os.getppid())
    job = None if argument == "plan" else Job.load(Path(argument))
    with exit_on_user_error(job.title if job else "params.yaml"):
        # Both are imported by name, since no stage's result depends on their code.
        if os.environ.get("RNC_ENGINE"):
            sys.exit(importlib.import_module("stages.container.run").run_in_container(argument, job))
        if job is None:
            importlib.import_module("stages.plan").main()
        else:
            _run(job, Path(argument))


def _run(job: Job, path: Path) -> None:
    # Idle threads spin a hundred times longer by default, which makes steps crawl once the cores are shared.
    os.environ.setdefault("GOMP_SPINCOUNT", "3000")
    refuse_outdated(job)
    pin_threads(job)
    remove_recorded(job)
    with ExitStack() as stack:
        leads, tracker = launch(job.stage, path), []
        # The tracker starts first, so that MLflow loads on another core while torch loads on this one.
        if job.stage in TRACKED:
            tracker = [stack.enter_context(closing(start_tracker(job))) if leads else Unrecorded()]
        gc.disable()  # Collecting during these imports doubles their time.
        stage = importlib.import_module(f"stages.{job.stage}")
        gc.freeze()
        gc.enable()
        stage.run(job, *tracker)
        if leads:
            record_origin(job)


if __name__ == "__main__":
    main(sys.argv[1])
