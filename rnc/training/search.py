"""Choosing a learning rate on validation, in the same way for every method."""

from itertools import product
from typing import Any, NamedTuple

import torch

from rnc.distributed.workers import ALONE, Workers
from rnc.model import Model
from rnc.store import Store
from rnc.training.encoder import train_encoder
from rnc.training.frozen import fit_heads
from rnc.training.health import TrainingFailed
from rnc.training.settings import HeadRecipe, HeadsRun, Run, Search


class Trial(NamedTuple):
    rate: float
    # Of the regulariser, if there is one.
    weight: float | None

    def __str__(self) -> str:
        return f"rate {self.rate:g}" + ("" if self.weight is None else f" weight {self.weight:g}")


def search_rates(
    run: Run,
    search: Search,
    heads: HeadRecipe | None,
    store: Store,
    *,
    start: Model | None,
    device: torch.device,
    title: str,
    workers: Workers = ALONE,
) -> tuple[dict[Trial, float], dict[Trial, str]]:
    """The validation error of each shortened `run`, and why the others failed.

    An encoder without a head is judged as it will be reported: by an L1 head, fitted with `heads`.
    Each of the `workers` fits that head by itself, so that none waits for another to finish.
    """
    short = run.model_copy(update={"recipe": run.recipe.model_copy(update={"epochs": search.epochs})})
    errors, failures = {}, {}
    for trial in map(Trial._make, product(search.rates, search.weights or [run.objective.weight])):
        quiet: dict[str, Any] = {"device": device, "title": f"{title}, {trial}", "curves": lambda *_: None}
        try:
            trained = train_encoder(
                short.with_weight(trial.weight), trial.rate, store, start=start, workers=workers, **quiet
            )
            if heads:
                probe = HeadsRun(task=run.task, heads=("l1",), recipe=heads)
                errors[trial] = fit_heads(probe, store, start=trained.model, **quiet)[1]["l1"].val_error
            else:
                errors[trial] = trained.val_error
        except TrainingFailed as failure:
            failures[trial] = str(failure)
    if not errors:
        raise TrainingFailed("\n".join(["No rate of the search trains.", *failures.values()]))
    return errors, failures
