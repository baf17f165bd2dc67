"""What a stage's outputs came from: as tags of its MLflow runs, and as a file that DVC keeps beside them."""

import os
import platform
import shutil
import subprocess
import sys
from typing import TYPE_CHECKING, Any

from rnc.tracking.tracker import Tracker
from stages.freshness import installed, libraries
from stages.job import Job, workspace, write_json

if TYPE_CHECKING:
    from rnc.store import Store

# What decides a result. dvc.lock and the metrics change as the pipeline runs, and do not count.
_SOURCES = ("rnc", "stages", "params.yaml", "requirements.txt", "dvc.yaml")


def start_tracker(job: Job) -> Tracker:
    state = checkout()
    tags = {
        "stage": job.stage,
        "profile": job.profile,
        "mlflow.source.name": f"stages/{job.stage}.py",
        "mlflow.source.type": "LOCAL",
        "mlflow.source.git.commit": state["commit"] or "none",
        "git.uncommitted": " ".join(state["uncommitted"])[:5000] or "none",
        "dvc.experiment": state["experiment"] or "workspace",
        "torch": str(installed("torch")),
        "packages": " ".join(f"{name}=={number}" for name, number in _packages(job).items()),
    }
    suffix = " (generated data)" if job.settings.get("generated") else ""
    return Tracker(workspace(), job.profile + suffix, tags)


def data_tags(store: "Store") -> dict[str, str]:
    kind = "generated" if store.info.generated else "real"
    return {"dataset": store.info.dataset, "data": kind, "data.hash": store.digest}


def record_origin(job: Job) -> None:
    """Call this after the stage has run. Only the report reads the file, so a new commit retrains nothing."""
    if "origin" not in job.paths:
        return
    from rnc.store import Store

    store = Store(job.path("store" if "store" in job.paths else "out"))
    origin = {
        **checkout(),
        "data": data_tags(store),
        "settings": job.settings,
        "paths": {key: path for key, path in job.paths.items() if key != "origin"},
        "packages": {"python": platform.python_version(), **_packages(job)},
        "machine": _machine(),
    }
    write_json(job.path("origin"), origin)


def checkout() -> dict[str, Any]:
    """Outside a git repository, the commit is None."""
    status = _git("status", "--porcelain", "-z", "--no-renames", "--untracked-files=all", "--", *_SOURCES)
    return {
        "commit": os.environ.get("DVC_EXP_BASELINE_REV")
        or _git("rev-parse", "--verify", "HEAD").strip()
        or None,
        "uncommitted": sorted(line[3:] for line in status.split("\0") if line),
        "experiment": os.environ.get("DVC_EXP_NAME"),
    }


def _git(*arguments: str) -> str:
    if not shutil.which("git"):
        return ""
    # Without the option, stages that run side by side would compete for the index's lock.
    command = ["git", "--no-optional-locks", *arguments]
    return subprocess.run(command, capture_output=True, text=True, errors="replace").stdout


def _packages(job: Job) -> dict[str, str | None]:
    return {name: installed(name) for name in libraries(job)}


def _machine() -> dict[str, Any]:
    """What sets the rounding."""
    machine: dict[str, Any] = {
        "system": f"{platform.system()} {platform.machine()}",
        "image": os.environ.get("RNC_RUNNING_IMAGE"),
    }
    if torch := sys.modules.get("torch"):
        machine |= {
            "cpu": torch.backends.cpu.get_cpu_capability(),
            "gpu": torch.cuda.get_device_name() if torch.cuda.is_initialized() else None,
            "threads": torch.get_num_threads(),
            "workers": int(os.environ.get("WORLD_SIZE", 1)),
        }
    return machine
