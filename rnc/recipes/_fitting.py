"""What the recipes share: their objectives, and the way from a chosen recipe to a model."""

from pathlib import Path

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
    trained = train_encoder(
        chosen.run,
        chosen.rate,
        store,
        start=None,
        device=device,
        title=title,
        curves=curves,
        checkpoints=checkpoints,
    )
    heads = HeadsRun(task=chosen.run.task, heads=chosen.heads, recipe=chosen.head_recipe)
    model, choices = fit_heads(heads, store, start=trained.model, device=device, title=title, curves=curves)
    return model, min(choices, key=lambda name: choices[name].val_error)
