"""Fitting heads on a frozen encoder, from features that are computed once."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from tqdm import trange

from rnc.batches import Batch, evaluation_batches
from rnc.checkpoints.checkpoint import Checkpoint
from rnc.checkpoints.identity import conditions
from rnc.distributed.workers import ALONE
from rnc.heads.base import Head
from rnc.heads.neighbours import MOST_REMEMBERED, Neighbours
from rnc.model import Model
from rnc.progress import bars_hidden
from rnc.store import Store
from rnc.subset import Subset
from rnc.training.encoder import Curves
from rnc.training.features import collect
from rnc.training.health import TrainingFailed
from rnc.training.loop import train_epochs
from rnc.training.progress import Progress
from rnc.training.settings import HeadsRun
from rnc.training.start import starting_model

# A share of the mean variance, added to each feature's so that nearly dead ones are not amplified.
_VARIANCE_FLOOR = 0.01
# Validation samples, of which each costs a search of all the remembered ones.
_MOST_CHOOSING_NEIGHBOURS = 4096


@dataclass(frozen=True)
class Choice:
    rate: float
    epoch: int
    val_error: float


class FeatureBatches:
    """Shuffled batches from features [views, samples, dim]; each sample draws one of its views per epoch."""

    def __init__(
        self,
        features: Tensor,
        labels: np.ndarray,
        batch_size: int,
        seed: int,
        device: torch.device | None = None,
    ) -> None:
        self.features, self.labels = features, torch.from_numpy(labels).to(features.device)
        self.device = device or features.device
        self.batch_size, self.seed = min(batch_size, len(labels)), seed

    def __len__(self) -> int:
        return len(self.labels) // self.batch_size

    def epoch(self, number: int) -> Iterator[Batch]:
        random, (views, samples, _) = np.random.default_rng([self.seed, number]), self.features.shape
        draws = np.stack([random.integers(views, size=samples), random.permutation(samples)])
        for view, positions in (
            torch.from_numpy(draws).to(self.labels.device).split(self.batch_size, 1)[: len(self)]
        ):
            inputs, labels = self.features[view, positions], self.labels[positions]
            yield Batch(inputs.to(self.device), labels.to(self.device), positions)


class RateSweep(nn.Module):
    """One copy of a head's linear layer per learning rate, trained as one layer at a rate of 1.

    Scaling a copy's loss scales its SGD step, so each copy learns as it would alone at its own rate.
    """

    def __init__(self, head: Head, rates: tuple[float, ...], weight_decay: float) -> None:
        super().__init__()
        self.loss, self.weight_decay = head.loss, weight_decay
        self.rates = head.linear.weight.new_tensor(rates)
        self.weight = nn.Parameter(self.rates.new_zeros(len(rates), *head.linear.weight.shape))
        self.bias = nn.Parameter(head.linear.bias.detach().repeat(len(rates), 1, 1))

    def outputs(self, features: Tensor) -> Tensor:
        """[rates * samples, outputs]"""
        return (features @ self.weight.mT + self.bias).flatten(0, 1)

    def forward(self, inputs: Tensor, labels: Tensor) -> dict[str, Tensor]:
        losses = self.loss(self.outputs(inputs), labels.repeat(len(self.rates), 1)).view(len(self.rates), -1)
        losses = losses.mean(1)
        if self.weight_decay:
            losses = losses + self.weight_decay / 2 * self.weight.square().sum((1, 2))
        return {"loss": (self.rates * losses).sum()}

    def after_step(self, progress: float) -> None: ...
    def after_epoch(self) -> None: ...


def fit_heads(
    run: HeadsRun,
    store: Store,
    *,
    start: Model | None,
    device: torch.device,
    title: str,
    curves: Curves,
    checkpoints: Path | None = None,
) -> tuple[Model, dict[str, Choice]]:
    """The encoder of `start` (or an untrained one) with `run.heads`, and what validation chose for each.

    `checkpoints` are as for `train_encoder`. The features are too large to keep, and are computed again.
    """
    train, val = run.task.selection.subset(store, "train"), run.task.selection.subset(store, "val")
    model = starting_model(run.task, train, start, device)
    features = _augmented_features(model, train, run, title)
    # Standardised features let one grid of rates serve every encoder. The scaling is folded into the head.
    variance, mean = torch.var_mean(features, (0, 1), correction=0)
    scale = (variance + _VARIANCE_FLOOR * variance.mean()).sqrt().clamp_min(1e-12)
    batches = FeatureBatches(
        features.sub_(mean).div_(scale), train.labels, run.recipe.batch_size, run.task.seed, device
    )
    mean, scale = mean.to(device), scale.to(device)
    val_features = model.features(val)

    choices, identity = {}, [run.model_dump(mode="json"), conditions(store, start, device, ALONE)]
    for name in run.heads:
        head = model.add_head(name)
        checkpoint = Checkpoint(checkpoints, [identity, name], ALONE, device)
        choices[name] = _fit(name, head, batches, val, (val_features - mean) / scale, run, curves, checkpoint)
        head.linear.weight.data /= scale
        head.linear.bias.data -= head.linear.weight.data @ mean
        if isinstance(head, Neighbours):
            _remember(head, model, train.at_most(MOST_REMEMBERED), val.at_most(_MOST_CHOOSING_NEIGHBOURS))
            error = float(val.errors(model.predict(val_features, name)).mean())
            choices[name] = replace(choices[name], val_error=error)
    return model, choices


def _remember(head: Neighbours, model: Model, train: Subset, val: Subset) -> None:
    labels = torch.from_numpy(train.labels).to(model.device)
    head.remember(model.features(train), labels, model.features(val), lambda p: float(val.errors(p).mean()))


def _augmented_features(model: Model, train: Subset, run: HeadsRun, title: str) -> Tensor:
    views = run.recipe.views if run.task.views.augment else 1
    first_seed = run.task.seed * views
    parts = (
        model.encode(batch)
        for view in trange(views, desc=f"{title} features", unit="view", delay=2, disable=bars_hidden())
        for batch in evaluation_batches(train, run.task.views, model.device, augment_seed=first_seed + view)
    )
    return collect(parts, (views, len(train), model.encoder.dim), model.device)


def _fit(
    name: str,
    head: Head,
    batches: FeatureBatches,
    val: Subset,
    val_features: Tensor,
    run: HeadsRun,
    curves: Curves,
    checkpoint: Checkpoint,
) -> Choice:
    rates, title = run.recipe.rates, f"{name} head"
    sweep = RateSweep(head, rates, run.recipe.weight_decay)
    recipe = run.recipe.model_copy(update={"weight_decay": 0})
    progress = Progress(sweep, checkpoint)
    done = progress.replay(curves, title, recipe.epochs)
    remaining = train_epochs(sweep, batches, recipe, 1.0, title, memory=progress.memory, epochs_done=done)
    for epoch, _ in enumerate(remaining, start=done + 1):
        with torch.no_grad():
            predictions = head.predict(sweep.outputs(val_features)).cpu().double().chunk(len(rates))
            with np.errstate(invalid="ignore", over="ignore"):  # The highest rates may diverge.
                errors = np.nan_to_num(
                    [val.errors(p.numpy()).mean() for p in predictions], nan=np.inf, posinf=np.inf
                )
            if errors[winner := int(errors.argmin())] < progress.val_error:
                layer = {"weight": sweep.weight[winner], "bias": sweep.bias[winner, 0]}
                progress.keep(epoch, float(errors[winner]), layer | {"winner": torch.tensor(winner)})
        curves(values := {f"{name}/val_error": float(errors[winner])}, epoch)
        progress.finish_epoch(values, recipe.epochs)
    if not progress.epoch:
        raise TrainingFailed(f"The {name} head diverged at every rate. Add rates below {min(rates):g}.")
    rate = rates[int(progress.weights.pop("winner"))]
    head.linear.load_state_dict(progress.weights)
    return Choice(rate, progress.epoch, progress.val_error)
