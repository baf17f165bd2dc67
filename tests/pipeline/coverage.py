"""What stages used as they ran, against what DVC and their job files cover. It reads no source code."""

import json
import sys
from functools import cache
from importlib.metadata import packages_distributions
from pathlib import Path

from dvc.repo import Repo
from packaging.utils import canonicalize_name

from stages.graph.code import OBSERVERS
from stages.graph.libraries import PLUMBING

_providers = cache(packages_distributions)
# These are outside the graph on purpose, and change no result.
_UNTRACKED = ("mlruns/", "data/downloads/", "dvc.lock")


def recording(folder):
    """The environment under which stages leave their records in `folder`."""
    return {"PYTHONPATH": str(Path(__file__).with_name("recorder")), "STAGE_RECORDS": str(folder)}


def uncovered(workspace, profile="smoke"):
    """By job, each file or library that its stage used, and that could change without rerunning it."""
    with Repo(workspace.path) as repo:
        declared = {s.cmd.split()[-1]: [p.def_path for p in (*s.deps, *s.outs)] for s in repo.index.stages}
    found = {}
    for job in (workspace.path / f"outputs/{profile}/jobs").iterdir():
        record = json.loads(Path(workspace.environment["STAGE_RECORDS"], job.name).read_text())
        name, code = str(job.relative_to(workspace.path)), workspace.json(job)["code"]
        assert "stages/job.py" in record["imports"] and name in record["opened"]
        watched = {file: tops for file, tops in record["imports"].items() if not file.startswith(OBSERVERS)}
        libraries = set().union(*watched.values()) - sys.stdlib_module_names - PLUMBING - {"rnc", "stages"}
        unpinned = {
            library
            for library in libraries
            if not any(f"library:{canonicalize_name(n)}" in code for n in _providers()[library])
        }
        unlisted = {
            file
            for file in [*watched, *record["opened"]]
            if file not in code
            and not file.startswith((*OBSERVERS, *_UNTRACKED, f"outputs/{profile}/checkpoints/"))
            and "__pycache__" not in file
            and not any(Path(file).is_relative_to(path) for path in declared[name])
        }
        if unpinned or unlisted:
            found[job.stem] = unpinned | unlisted
    return found
