"""Choosing a learning rate on validation, in the same way for every method."""

from itertools import product
from typing import NamedTuple

import torch

from rnc.model import Model
from rnc.store import Store
from rnc.training.encoder import train_encoder
from rnc.training.health import TrainingFailed
from rnc.training.settings import Run, Search


class Trial(NamedTuple):
    rate: float
    # Of the regulariser, if there is one.
    weight: float | None

    def __str__(self) -> str:
        return f"rate {self.rate:g}" + ("" if self.weight is None else f" weight {self.weight:g}")


def search_rates(
    run: Run, search: Search, store: Store, *, start: Model | None, device: torch.device, title: str
) -> dict[Trial, float]:
    """The validation error of each shortened `run` that neither diverges nor collapses."""
    short = run.model_copy(update={"recipe": run.recipe.model_copy(update={"epochs": search.epochs})})
    errors, failures = {}, []
    for trial in map(Trial._make, product(search.rates, search.weights or [run.objective.weight])):
        try:
            errors[trial] = train_encoder(
                short.with_weight(trial.weight),
                trial.rate,
                store,
                start=start,
                device=device,
                title=f"{title}, {trial}",
                curves=lambda *_: None,
            ).val_error
        except TrainingFailed as failure:
            failures.append(str(failure))
    if not errors:
        raise TrainingFailed("\n".join(["No rate of the search trains.", *failures]))
    return errors
