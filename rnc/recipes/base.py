"""Choosing a default recipe for a store, and training by it. Test samples are never read.

A modality's module gives `choose(store, request) -> Chosen`. It may also give its own `train`.
"""

from pathlib import Path
from typing import Any

import torch

from rnc.model import Model
from rnc.recipes._fitting import train_and_pick_head
from rnc.recipes.settings import Chosen, Request
from rnc.settings import named_module
from rnc.store import Store
from rnc.training.encoder import Curves


def choose(store: Store, **wishes: Any) -> Chosen:
    """The recipe for `store`. `wishes` are fields of Request; the budget defaults to this machine's.

    Raises UserError for a wish that cannot be met, such as an unknown encoder.
    """
    request = Request.parse({"budget": "gpu" if torch.cuda.is_available() else "cpu"} | wishes)
    chosen = named_module("rnc.recipes", store.info.modality).choose(store, request)
    return chosen.model_copy(update={"run": chosen.run.model_copy(update={"precision": request.precision})})


def train(
    chosen: Chosen,
    store: Store,
    *,
    device: torch.device,
    title: str,
    curves: Curves = lambda *_: None,
    checkpoints: Path | None = None,
) -> tuple[Model, str]:
    """The trained model, and the name of the head that validation picked. An interrupted run resumes."""
    fit = getattr(named_module("rnc.recipes", store.info.modality), "train", train_and_pick_head)
    model, head = fit(chosen, store, device=device, title=title, curves=curves, checkpoints=checkpoints)
    model.best_head = head
    return model, head
