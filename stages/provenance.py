"""The tags that trace an MLflow run to its origin."""

import os
import subprocess
from importlib.metadata import version
from typing import TYPE_CHECKING

from rnc.tracking.tracker import Tracker
from stages.job import Job, workspace

if TYPE_CHECKING:
    from rnc.store import Store


def start_tracker(job: Job) -> Tracker:
    git = subprocess.run(["git", "rev-parse", "--verify", "-q", "HEAD"], capture_output=True, text=True)
    tags = {
        "stage": job.stage,
        "profile": job.profile,
        "mlflow.source.name": f"stages/{job.stage}.py",
        "mlflow.source.type": "LOCAL",
        "mlflow.source.git.commit": os.environ.get("DVC_EXP_BASELINE_REV") or git.stdout.strip() or "none",
        "dvc.experiment": os.environ.get("DVC_EXP_NAME", "workspace"),
        "torch": version("torch"),
    }
    suffix = " (generated data)" if job.settings.get("generated") else ""
    return Tracker(workspace(), job.profile + suffix, tags)


def data_tags(store: "Store") -> dict[str, str]:
    kind = "generated" if store.info.generated else "real"
    return {"dataset": store.info.dataset, "data": kind, "data.hash": store.digest}
