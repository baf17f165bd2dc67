"""Choosing a learning rate on validation, in the same way for every method."""

import torch

from rnc.model import Model
from rnc.store import Store
from rnc.training.encoder import train_encoder
from rnc.training.health import TrainingFailed
from rnc.training.settings import Run, Search


def search_rates(
    run: Run, search: Search, store: Store, *, start: Model | None, device: torch.device, title: str
) -> dict[float, float]:
    """The validation error of a shortened `run` at each rate that trains, best first."""
    trial = run.model_copy(update={"recipe": run.recipe.model_copy(update={"epochs": search.epochs})})
    errors, failures = {}, []
    for rate in search.rates:
        try:
            errors[rate] = train_encoder(
                trial,
                rate,
                store,
                start=start,
                device=device,
                title=f"{title} at {rate:g}",
                curves=lambda *_: None,
            ).val_error
        except TrainingFailed as failure:
            failures.append(str(failure))
    if not errors:
        raise TrainingFailed("\n".join(["No rate of the search trains.", *failures]))
    return dict(sorted(errors.items(), key=lambda item: item[1]))
