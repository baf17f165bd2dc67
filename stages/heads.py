"""Fit heads on a frozen encoder."""

from dataclasses import asdict

from rnc.store import Store
from rnc.tracking.tracker import Tracker
from rnc.training.frozen import fit_heads
from rnc.training.settings import HeadsRun
from stages._training import surroundings
from stages.job import Job
from stages.provenance import data_tags


def run(job: Job, tracker: Tracker) -> None:
    settings, store = HeadsRun.model_validate(job.settings["run"]), Store(job.path("store"))
    with tracker.run(job.title, job.settings["run"], data_tags(store)):
        model, choices = fit_heads(settings, store, curves=tracker.metrics, **surroundings(job))
        model.save(job.path("out"))
        for head, choice in choices.items():
            tracker.metrics({f"{head}/kept_{name}": value for name, value in asdict(choice).items()})
            print(f"{job.title}: {head} at rate {choice.rate:g}, validation error {choice.val_error:.3f}")
