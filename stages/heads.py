"""Fit heads on a frozen encoder."""

from dataclasses import asdict

from rnc.evaluation.calibration import calibrate
from rnc.store import Store
from rnc.tracking.tracker import Tracker
from rnc.training.frozen import fit_heads
from rnc.training.settings import HeadsRun
from stages._training import resumable
from stages.job import Job


def run(job: Job, tracker: Tracker) -> None:
    settings, store = HeadsRun.model_validate(job.settings["run"]), Store(job.path("store"))
    with resumable(job, tracker, store, job.title, job.settings["run"]) as given:
        model, choices = fit_heads(settings, store, curves=tracker.metrics, **given)
        model.best_head = min(choices, key=lambda head: choices[head].val_error)
        calibrate(model, settings.task.selection.subset(store, "test"))
        model.save(job.path("out"))
        for head, choice in choices.items():
            tracker.metrics({f"{head}/kept_{name}": value for name, value in asdict(choice).items()})
            print(f"{job.title}: {head} at rate {choice.rate:g}, validation error {choice.val_error:.3f}")
