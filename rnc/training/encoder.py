"""Training an encoder: pretraining, end-to-end baselines and fine-tuning alike."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

import torch

from rnc.batches import TrainingBatches
from rnc.checkpoints.checkpoint import Checkpoint
from rnc.checkpoints.identity import conditions
from rnc.device import fast_precision
from rnc.distributed.workers import ALONE, Workers
from rnc.model import Model
from rnc.objectives.base import Objective, build_objective
from rnc.store import Store
from rnc.training import health
from rnc.training.loop import scheduled_rate, train_epochs
from rnc.training.probe import probe_error
from rnc.training.progress import Progress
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
    checkpoints: Path | None = None,
) -> Trained:
    """A model with a head is kept at its best epoch on validation, one without at its last.

    The same call with the same folder of `checkpoints` goes on where an interrupted one stopped, and gives
    `curves` the earlier epochs again. The folder is the caller's to remove, also when the code changes.
    Each of the `workers` makes this call, and gets the same model.
    Raises TrainingFailed for a run that diverges or collapses. Test samples are never read.
    """
    train, val = run.task.selection.subset(store, "train"), run.task.selection.subset(store, "val")
    objective, batches = assemble(run, store, start, device, workers)
    model, head, epochs = objective.model, run.objective.head, run.recipe.epochs
    identity = [run.model_dump(mode="json"), rate, conditions(store, start, device, workers)]
    progress = Progress(objective, Checkpoint(checkpoints, identity, workers, device))
    done = progress.replay(curves, title, epochs)

    remaining = train_epochs(
        objective, batches, run.recipe, rate, title, workers, memory=progress.memory, epochs_done=done
    )
    for epoch, values in enumerate(remaining, start=done + 1):
        health.check_epoch(values, epoch, rate)
        values["learning_rate"] = scheduled_rate(rate, run.recipe, epoch - 1)
        checked = (epochs - epoch) % _epochs_between_checks(run) == 0
        if checked and head:
            features = model.features(val, workers)
            values["val_error"] = error = float(val.errors(model.predict(features, head)).mean())
            if error < progress.val_error:
                progress.keep(epoch, error, model.state_dict())
        elif checked:
            features = model.features(val, workers)
            values["val_probe_error"] = error = probe_error(model, train, val, features, workers)
            progress.keep(epoch, error, {})
        curves(values, epoch)
        if epoch == epochs:
            first_loss, steps = [*progress.history, values][0]["loss"], epochs * len(batches)
            health.check_end(first_loss, values, features, steps, rate, may_collapse=run.may_collapse)
        progress.finish_epoch(values, epochs)

    if progress.weights:
        model.load_state_dict(progress.weights)
    return Trained(model, progress.epoch, progress.val_error)


def _epochs_between_checks(run: Run) -> int:
    if run.checks:
        return math.ceil(run.recipe.epochs / run.checks)
    return 1 if run.objective.head else max(run.recipe.epochs // _PROBES, 5)
