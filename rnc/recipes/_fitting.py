"""What the recipes share: their objectives, and the way from a chosen recipe to a model."""

import math
from pathlib import Path
from typing import Any

import torch

from rnc.model import Model
from rnc.objectives.settings import ObjectiveSettings
from rnc.recipes.settings import Chosen
from rnc.store import Store
from rnc.training.encoder import Curves, train_encoder
from rnc.training.frozen import fit_heads
from rnc.training.settings import HeadsRun

OBJECTIVES = {"rnc": ObjectiveSettings(name="rnc"), "l1": ObjectiveSettings(name="supervised", head="l1")}


def train_and_pick_head(
    chosen: Chosen,
    store: Store,
    *,
    device: torch.device,
    title: str,
    curves: Curves,
    checkpoints: Path | None,
) -> tuple[Model, str]:
    """The model and head with the least validation error, over all of the recipe's views."""
    kept, least = None, math.inf
    for name, views in (chosen.views or {"": chosen.run.task.views}).items():
        task = chosen.run.task.model_copy(update={"views": views})
        run = chosen.run.model_copy(update={"task": task})
        own: dict[str, Any] = {"device": device, "title": title, "curves": curves}
        if name:
            own |= {"title": f"{title} on {name}", "curves": _within(name, curves)}
        trained = train_encoder(run, chosen.rate, store, start=None, checkpoints=checkpoints, **own)
        heads = HeadsRun(task=task, heads=chosen.heads, recipe=chosen.head_recipe)
        model, choices = fit_heads(heads, store, start=trained.model, **own)
        for head, choice in choices.items():
            if kept is None or choice.val_error < least:
                kept, least = (model, head), choice.val_error
    assert kept
    return kept


def _within(name: str, curves: Curves) -> Curves:
    return lambda values, epoch: curves({f"{name}/{key}": value for key, value in values.items()}, epoch)
