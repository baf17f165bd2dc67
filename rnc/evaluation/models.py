"""The saved models behind entries, opened so that a diverged one cannot pass for a poor one."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from rnc.errors import UserError
from rnc.evaluation.entries import Entry
from rnc.model import Model
from rnc.subset import Subset


def by_model(entries: Sequence[Entry]) -> dict[str, list[Entry]]:
    """The entries of each model, for studies in which the training median has no place."""
    grouped: dict[str, list[Entry]] = {}
    for entry in entries:
        if entry.model is None:
            raise UserError(f"The {entry.study} study needs a trained model, and {entry.method} has none.")
        grouped.setdefault(entry.model, []).append(entry)
    return grouped


def union(subsets: Sequence[Subset]) -> Subset:
    return Subset(subsets[0].store, np.unique(np.concatenate([subset.indices for subset in subsets])))


class SavedModel:
    """Weights and features are checked as well as predictions: a head that counts turns NaN into 0."""

    def __init__(self, models: Path, name: str, device: torch.device) -> None:
        self.name = name
        self._model = Model.load(models / name).to(device)
        self.views = self._model.spec.views
        for weights in self._model.state_dict().values():
            self._finite(weights, "weights")

    def encode(self, inputs: Tensor) -> Tensor:
        return self._finite(self._model.encode(inputs), "features")

    def features(self, subsets: Sequence[Subset]) -> list[Tensor]:
        """Features [samples, dim] of each subset. A sample that several share is encoded once."""
        everything = union(subsets)
        features = self._finite(self._model.features(everything), "features")
        return [features[np.searchsorted(everything.indices, subset.indices)] for subset in subsets]

    def predict(self, features: Tensor, head: str | None) -> np.ndarray:
        head = head or self._model.best_head
        if head is None or head not in self._model.heads:
            raise UserError(f"Model {self.name} has no head {head!r}; it has {list(self._model.heads)}.")
        predictions = self._model.predict(features, head)
        self._finite(torch.from_numpy(predictions), f"predictions from its {head} head")
        return predictions

    def _finite(self, values: Tensor, what: str) -> Tensor:
        if not values.isfinite().all():
            raise UserError(
                f"Model {self.name} has non-finite {what}: its training diverged. Lower its learning rate."
            )
        return values
