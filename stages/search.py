"""Choose a learning rate on validation, for runs that differ only in their seed."""

from rnc.distributed.workers import launched_workers
from rnc.store import Store
from rnc.tracking.tracker import Tracker
from rnc.training.search import search_rates
from rnc.training.settings import HeadRecipe, Run, Search
from stages._training import surroundings
from stages.job import Job, write_json
from stages.provenance import data_tags


def run(job: Job, tracker: Tracker) -> None:
    settings, search = Run.model_validate(job.settings["run"]), Search.model_validate(job.settings["search"])
    heads = HeadRecipe.model_validate(job.settings["heads"]) if "heads" in job.settings else None
    store = Store(job.path("store"))
    with tracker.run(f"{job.title} rate search", job.settings, data_tags(store)):
        with launched_workers() as workers:
            errors, failures = search_rates(
                settings, search, heads, store, workers=workers, **surroundings(job)
            )
        if not workers.leads:
            return
        best = min(errors, key=errors.__getitem__)
        trials = {str(trial): outcome for trial, outcome in [*errors.items(), *failures.items()]}
        write_json(job.path("out"), best._asdict() | {"trials": trials})
        tracker.metrics(
            {"rate": best.rate} | {f"val_error/{trial}": error for trial, error in errors.items()}
        )
    at_edge = best.rate in (min(search.rates), max(search.rates))
    print(f"{job.title}: {best}" + (", at the edge of run.search.rates" if at_edge else ""))
