"""Training an encoder: pretraining, end-to-end baselines and fine-tuning alike."""

import copy
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass

import torch

from rnc.batches import TrainingBatches
from rnc.device import fast_precision
from rnc.distributed.workers import ALONE, Workers
from rnc.model import Model
from rnc.objectives.base import Objective, build_objective
from rnc.store import Store
from rnc.training import health
from rnc.training.loop import scheduled_rate, train_epochs
from rnc.training.probe import probe_error
from rnc.training.settings import Run
from rnc.training.start import starting_model

Curves = Callable[[Mapping[str, float], int], None]
# A probe costs about a third of an epoch, so a run has about this many.
_PROBES = 6


@dataclass(frozen=True)
class Trained:
    model: Model
    epoch: int
    val_error: float


def assemble(
    run: Run, store: Store, start: Model | None, device: torch.device, workers: Workers = ALONE
) -> tuple[Objective, TrainingBatches]:
    """The run's objective, which holds its model, and its training batches."""
    train = run.task.selection.subset(store, "train")
    model = starting_model(run.task, train, start, device)
    if run.precision == "auto":
        model.encoder.precision = fast_precision(device)
    objective = build_objective(run.objective, model, train.labels).to(device)
    batches = TrainingBatches(
        train,
        run.task.views,
        batch_size=run.recipe.batch_size,
        views=run.view_count or objective.views,
        seed=run.task.seed,
        device=device,
        workers=workers,
    )
    objective.spread(workers, batches.batch_size)
    return objective, batches


def train_encoder(
    run: Run,
    rate: float,
    store: Store,
    *,
    start: Model | None,
    device: torch.device,
    title: str,
    curves: Curves,
    workers: Workers = ALONE,
) -> Trained:
    """A model with a head is kept at its best epoch on validation, one without at its last.

    Each of the `workers` makes this call, and gets the same model.
    Raises TrainingFailed for a run that diverges or collapses. Test samples are never read.
    """
    train, val = run.task.selection.subset(store, "train"), run.task.selection.subset(store, "val")
    objective, batches = assemble(run, store, start, device, workers)
    model, head, epochs = objective.model, run.objective.head, run.recipe.epochs
    best, best_weights, losses = Trained(model, 0, math.inf), None, []

    for epoch, values in enumerate(
        train_epochs(objective, batches, run.recipe, rate, title, workers), start=1
    ):
        health.check_epoch(values, epoch, rate)
        losses.append(values["loss"])
        values["learning_rate"] = scheduled_rate(rate, run.recipe, epoch - 1)
        if head:
            features = model.features(val, workers)
            values["val_error"] = error = float(val.errors(model.predict(features, head)).mean())
            if error < best.val_error:
                best, best_weights = Trained(model, epoch, error), copy.deepcopy(model.state_dict())
        elif (epochs - epoch) % max(epochs // _PROBES, 5) == 0:
            features = model.features(val, workers)
            values["val_probe_error"] = error = probe_error(model, train, val, features, workers)
            best = Trained(model, epoch, error)
        curves(values, epoch)

    health.check_end(losses[0], values, features, epochs * len(batches), rate)
    if best_weights:
        model.load_state_dict(best_weights)
    return best
