"""The one training loop."""

import math
from collections.abc import Iterator
from typing import Protocol

import torch
from torch import Tensor, nn
from tqdm import tqdm

from rnc.batches import Batch
from rnc.distributed.workers import ALONE, Workers
from rnc.progress import bars_hidden
from rnc.training.averaging import WeightAverage
from rnc.training.optimisers import build_optimiser
from rnc.training.settings import Recipe


class Batches(Protocol):
    def __len__(self) -> int: ...
    def epoch(self, number: int) -> Iterator[Batch]: ...


class Trainable(Protocol):
    def __call__(self, inputs: Tensor, labels: Tensor) -> dict[str, Tensor]: ...
    def parameters(self) -> Iterator[nn.Parameter]: ...
    def modules(self) -> Iterator[nn.Module]: ...
    def train(self) -> object: ...
    def after_step(self, progress: float) -> None: ...
    def after_epoch(self) -> None: ...


def scheduled_rate(rate: float, recipe: Recipe, epoch: float) -> float:
    """The learning rate once `epoch` epochs have passed."""
    if epoch < recipe.warmup * recipe.epochs:
        rate *= epoch / (recipe.warmup * recipe.epochs)
    remaining = (1 + math.cos(math.pi * epoch / recipe.epochs)) / 2
    return rate * (recipe.final_share + (1 - recipe.final_share) * remaining)


def train_epochs(
    objective: Trainable,
    batches: Batches,
    recipe: Recipe,
    rate: float,
    title: str,
    workers: Workers = ALONE,
    *,
    memory: dict[str, Tensor] | None = None,
    epochs_done: int = 0,
) -> Iterator[dict[str, float]]:
    """Train, and after each epoch yield the mean of each value that the objective returns.

    The optimiser and the weight average keep all their state in `memory`. With that and the objective's,
    a run goes on from `epochs_done`.
    """
    weights: list[Tensor] = [p for p in objective.parameters() if p.requires_grad]
    memory = {} if memory is None else memory
    descend = build_optimiser(weights, recipe, memory)
    differentiate = workers.step(objective, weights)
    steps, step = recipe.epochs * len(batches), epochs_done * len(batches)
    average = WeightAverage(objective.modules(), weights, recipe.averaged, steps, memory)
    with tqdm(
        total=steps,
        initial=step,
        desc=title,
        unit="step",
        delay=2,
        mininterval=1,
        dynamic_ncols=True,
        disable=bars_hidden(),
    ) as bar:
        for epoch in range(epochs_done, recipe.epochs):
            objective.train()
            sums: dict[str, Tensor] = {}
            for batch in batches.epoch(epoch):
                values, gradients = differentiate(batch.inputs, batch.labels)
                with torch.no_grad():
                    elapsed = (step + 0.5) / len(batches) if recipe.warmup else epoch
                    descend(gradients, scheduled_rate(rate, recipe, elapsed))
                    # Summed on the device, so that a step does not wait for the host.
                    sums = {name: sums.get(name, 0) + value for name, value in values.items()}
                step += 1
                average.after_step(step)
                objective.after_step(step / steps)
                bar.update()
            objective.after_epoch()
            means = {name: float(total) / len(batches) for name, total in sums.items()}
            bar.set_postfix(loss=f"{means['loss']:.4g}", refresh=False)
            yield means
