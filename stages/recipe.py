"""Train a model by the default recipe for its kind of input, as `rnc fit` does."""

from rnc.evaluation.calibration import calibrate
from rnc.recipes.base import choose, train
from rnc.store import Store
from rnc.tracking.tracker import Tracker
from stages._training import resumable
from stages.job import Job


def run(job: Job, tracker: Tracker) -> None:
    store = Store(job.path("store"))
    chosen = choose(store, **job.settings["request"])
    print(f"{job.title}: {chosen.description}", flush=True)
    with resumable(job, tracker, store, job.title, chosen.model_dump(mode="json")) as given:
        del given["start"]
        model, head = train(chosen, store, curves=tracker.metrics, **given)
        calibrate(model, chosen.run.task.selection.subset(store, "test"))
        model.save(job.path("out"))
        tracker.tags({"device": model.device.type, "head": head})
    print(f"{job.title}: kept {chosen.kept(model.spec.views, head)}")
