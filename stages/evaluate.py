"""Measure one dataset's models on its test samples: their scores, corruption or geometry."""

import importlib
from collections import defaultdict

from rnc.device import choose_device
from rnc.evaluation.entries import Entry
from rnc.store import Store
from rnc.tracking.tracker import Tracker
from stages.job import Job
from stages.provenance import data_tags

_FUNCTIONS = {"scores": "score", "corruption": "sweep", "geometry": "probe"}


def run(job: Job, tracker: Tracker) -> None:
    kind, store = job.settings["kind"], Store(job.path("store"))
    measure = getattr(importlib.import_module(f"rnc.evaluation.{kind}"), _FUNCTIONS[kind])
    entries = [Entry.model_validate(entry) for entry in job.settings["entries"]]
    findings = measure(store, job.path("models"), entries, choose_device(), **job.settings["options"])
    findings.save(job.path("out"))

    # One MLflow run per study, method and seed. Each setting is a prefix of its metrics.
    runs: dict[tuple[str, str, int], dict[str, float]] = defaultdict(dict)
    for key, finding in findings.by_key.items():
        prefix = "" if key.setting == "default" else f"{key.setting}/"
        runs[key.study, key.method, key.seed] |= {f"{prefix}test_{k}": v for k, v in finding.metrics.items()}
    for (study, method, seed), metrics in runs.items():
        models = {e.setting: e.model for e in entries if (e.study, e.method, e.seed) == (study, method, seed)}
        settings = {"study": study, "method": method, "seed": seed, "model": models}
        with tracker.run(f"{store.info.dataset} {study}: {method} seed{seed}", settings, data_tags(store)):
            tracker.metrics(metrics)
