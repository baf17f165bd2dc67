"""SGD and AdamW, with their state in a plain dictionary of tensors.

They use torch's functional forms: its optimiser classes import the compiler, a second in every stage.
"""

from collections.abc import Callable, Iterable
from typing import Any

import torch
from torch import Tensor
from torch.optim.adamw import adamw
from torch.optim.sgd import sgd

from rnc.training.settings import Recipe

# Takes one step, from the gradients and the learning rate.
Optimiser = Callable[[list[Tensor], float], None]


def remembered(memory: dict[str, Tensor], name: str, likes: Iterable[Tensor]) -> list[Any]:
    """A tensor in `memory` laid out as each of `likes`. It keeps its values if it has any, or else is 0."""
    tensors = []
    for number, like in enumerate(likes):
        key = f"{name}.{number}"
        memory[key] = torch.zeros_like(like).copy_(memory.get(key, torch.zeros(())))
        tensors.append(memory[key])
    return tensors


def build_optimiser(weights: list[Tensor], recipe: Recipe, memory: dict[str, Tensor]) -> Optimiser:
    return (_adamw if recipe.optimiser == "adamw" else _sgd)(weights, recipe, memory)


def _sgd(weights: list[Tensor], recipe: Recipe, memory: dict[str, Tensor]) -> Optimiser:
    momenta = remembered(memory, "momentum", weights)

    def descend(gradients: list[Tensor], rate: float) -> None:
        sgd(
            weights,
            gradients,
            momenta,
            lr=rate,
            momentum=recipe.momentum,
            weight_decay=recipe.weight_decay,
            dampening=0,
            nesterov=False,
            maximize=False,
        )

    return descend


def _adamw(weights: list[Tensor], recipe: Recipe, memory: dict[str, Tensor]) -> Optimiser:
    momenta, squares = remembered(memory, "momentum", weights), remembered(memory, "square", weights)
    counts = remembered(memory, "steps", (w.new_zeros((), dtype=torch.float32) for w in weights))

    def descend(gradients: list[Tensor], rate: float) -> None:
        # The fused kernel walks through memory, so each gradient must be laid out as its weight is.
        aligned = [
            g if g.stride() == w.stride() else torch.empty_like(w).copy_(g)
            for w, g in zip(weights, gradients, strict=True)
        ]
        adamw(
            weights,
            aligned,
            momenta,
            squares,
            [],
            counts,
            fused=True,
            lr=rate,
            beta1=recipe.momentum,
            beta2=0.999,
            eps=1e-8,
            weight_decay=recipe.weight_decay,
            amsgrad=False,
            maximize=False,
        )

    return descend
