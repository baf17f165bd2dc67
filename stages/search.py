"""Choose a learning rate on validation, for runs that differ only in their seed."""

from rnc.store import Store
from rnc.tracking.tracker import Tracker
from rnc.training.search import search_rates
from rnc.training.settings import Run, Search
from stages._training import surroundings
from stages.job import Job, write_json
from stages.provenance import data_tags


def run(job: Job, tracker: Tracker) -> None:
    settings, search = Run.model_validate(job.settings["run"]), Search.model_validate(job.settings["search"])
    store = Store(job.path("store"))
    with tracker.run(f"{job.title} rate search", job.settings, data_tags(store)):
        errors = search_rates(settings, search, store, **surroundings(job))
        best = min(errors, key=errors.__getitem__)
        tried = {str(trial): error for trial, error in errors.items()}
        write_json(job.path("out"), best._asdict() | {"val_errors": tried})
        tracker.metrics({"rate": best.rate} | {f"val_error/{trial}": error for trial, error in tried.items()})
    print(f"{job.title}: {best}.", ", ".join(f"{trial} gave {error:.3f}" for trial, error in tried.items()))
