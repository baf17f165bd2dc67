"""Train an encoder. The stages pretrain, baselines and finetune differ only in their settings."""

import json

from rnc.distributed.workers import launched_workers
from rnc.evaluation.calibration import calibrate
from rnc.store import Store
from rnc.tracking.tracker import Tracker
from rnc.training.encoder import train_encoder
from rnc.training.settings import Run
from stages._training import resumable
from stages.job import Job


def run(job: Job, tracker: Tracker) -> None:
    settings, store = Run.model_validate(job.settings["run"]), Store(job.path("store"))
    if (rate := job.settings["rate"]) is None:
        searched = json.loads(job.path("rate").read_bytes())
        rate, settings = searched["rate"], settings.with_weight(searched["weight"])
    logged = settings.model_dump(mode="json") | {"rate": rate}
    with launched_workers() as workers, resumable(job, tracker, store, job.title, logged, workers) as given:
        trained = train_encoder(settings, rate, store, curves=tracker.metrics, workers=workers, **given)
        if not workers.leads:
            return
        calibrate(trained.model, settings.task.selection.subset(store, "test"))
        trained.model.save(job.path("out"))
        tracker.tags({"device": trained.model.device.type, "precision": str(trained.model.encoder.precision)})
        tracker.tags({"workers": str(workers.count)})
        tracker.metrics({"kept_epoch": trained.epoch, "kept_val_error": trained.val_error})
    print(f"{job.title}: kept epoch {trained.epoch}, validation error {trained.val_error:.3f}")
