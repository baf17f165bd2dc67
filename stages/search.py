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
        rate = next(iter(errors))
        write_json(job.path("out"), {"rate": rate, "val_errors": errors})
        tracker.metrics(
            {"rate": rate} | {f"val_error_at_{tried:g}": error for tried, error in errors.items()}
        )
    print(f"{job.title}: rate {rate:g};", ", ".join(f"{r:g} gave {errors[r]:.3f}" for r in sorted(errors)))
