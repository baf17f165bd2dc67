"""The first stage: check every setting, and write each other stage's job file."""

import sys
from dataclasses import asdict
from pathlib import Path

from rnc.errors import UserError
from stages.freshness import LIBRARY
from stages.graph.code import code_checksums, outside_imports
from stages.graph.files import PARAMS, RUNS, checked_layout, job_file, load_yaml, runs_text, stage_paths
from stages.graph.jobs import Layout
from stages.graph.libraries import REQUIREMENTS, read_pins, versions_of
from stages.job import Job, write_json

_RUN_NETWORKS = ("search", "train", "heads", "recipe", "evaluate")
# Their workers have one thread each. With one here too, their number changes nothing.
_MAKE_DATA = ("generate", "prepare")


def jobs(layout: Layout) -> dict[str, Job]:
    """By the path of each one's file."""
    pins, stages = read_pins(), list(layout.stages())
    threads = dict.fromkeys(_RUN_NETWORKS, layout.params.run.threads) | dict.fromkeys(_MAKE_DATA, 1)
    origins = [path for stage in stages if (path := stage_paths(layout.profile, stage).get("origin"))]
    found = {}
    for stage in stages:
        modules, settings = ["stages.__main__", f"stages.{stage.module}", *stage.named], dict(stage.settings)
        libraries = {LIBRARY + name: v for name, v in versions_of(outside_imports(modules), pins).items()}
        if threads.get(stage.module):
            settings["threads"] = threads[stage.module]
        if stage.module == "report":
            settings["origins"] = origins
        title, paths = " ".join(stage.subject) or stage.module, stage_paths(layout.profile, stage)
        job = Job(stage.module, layout.profile, title, settings, paths, code_checksums(modules) | libraries)
        found[job_file(layout.profile, stage)] = job
    return found


def main() -> None:
    layout = checked_layout(load_yaml(PARAMS))
    if runs_text(layout) != RUNS.read_text(encoding="utf-8"):
        raise UserError(
            f"these settings need other stages than {RUNS} lists. Run `make profile`, then repeat."
        )
    unpinned = set()
    for path, job in jobs(layout).items():
        write_json(Path(path), asdict(job))
        unpinned |= {f"{k.removeprefix(LIBRARY)} {v}" for k, v in job.code.items() if "pinned" in v}
    if unpinned:
        print(
            f"Stages will use {', '.join(sorted(unpinned))}. `make -B install` installs {REQUIREMENTS}.",
            file=sys.stderr,
        )
