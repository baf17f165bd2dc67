"""Choose a learning rate on validation, for runs that differ only in their seed."""

from rnc.distributed.workers import launched_workers
from rnc.store import Store
from rnc.tracking.tracker import Tracker
from rnc.training.search import search_rates
from rnc.training.settings import HeadRecipe, Run, Search
from stages._training import resumable
from stages.job import Job, write_json


def run(job: Job, tracker: Tracker) -> None:
    settings, search = Run.model_validate(job.settings["run"]), Search.model_validate(job.settings["search"])
    heads = HeadRecipe.model_validate(job.settings["heads"]) if "heads" in job.settings else None
    store, name = Store(job.path("store")), f"{job.title} rate search"
    with launched_workers() as workers, resumable(job, tracker, store, name, job.settings, workers) as given:
        errors, failures = search_rates(settings, search, heads, store, workers=workers, **given)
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
