"""The processes that share one run, and how they exchange tensors.

Each worker encodes its share of a batch, and all of them get the whole batch's features and loss.
A backward pass therefore counts the loss once per worker, which DistributedDataParallel's average undoes.
"""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

import torch
from torch import Tensor, distributed, nn

from rnc.errors import UserError

# How long a worker waits for one that has gone silent without closing its connection.
_PATIENCE = timedelta(minutes=10)

Step = Callable[[Tensor, Tensor], tuple[dict[str, Tensor], list[Tensor]]]


@dataclass(frozen=True)
class Workers:
    """This process's place among them. All must make the same calls in the same order.

    For a single worker, each method does no more than the plain computation.
    """

    rank: int = 0
    count: int = 1

    @property
    def leads(self) -> bool:
        """Whether this is the one worker that writes."""
        return self.rank == 0

    def share(self, total: int) -> slice:
        """This worker's rows among `total`. The shares' sizes differ by at most one."""
        return slice(total * self.rank // self.count, total * (self.rank + 1) // self.count)

    def sum(self, part: Tensor) -> Tensor:
        """The sum of every worker's `part`, through which gradients flow."""
        return part if self.count == 1 else _Sum.apply(part)

    def join(self, part: Tensor, total: int) -> Tensor:
        """All `total` rows, from each worker's share of them. Gradients flow through it."""
        if self.count == 1:
            return part
        # Unlike a gather, a sum lets the shares differ in size.
        whole = part.new_zeros(total, *part.shape[1:])
        whole[self.share(total)] = part
        return self.sum(whole)

    def step(self, objective: Any, weights: Sequence[Tensor]) -> Step:
        """From a batch's inputs and labels to the objective's values, and the gradients of its "loss"."""

        def alone(inputs: Tensor, labels: Tensor) -> tuple[dict[str, Tensor], list[Tensor]]:
            values = objective(inputs, labels)
            return values, list(torch.autograd.grad(values["loss"], weights, materialize_grads=True))

        if self.count == 1:
            return alone
        parallel = nn.parallel.DistributedDataParallel(objective)

        def together(inputs: Tensor, labels: Tensor) -> tuple[dict[str, Tensor], list[Tensor]]:
            parallel.zero_grad()
            values = parallel(inputs, labels)
            values["loss"].backward()
            return values, [torch.zeros_like(w) if w.grad is None else w.grad for w in weights]

        return together


ALONE = Workers()


@contextmanager
def launched_workers() -> Iterator[Workers]:
    """The workers that torchrun started, each on its own GPU if there are any; without torchrun, ALONE.

    Raises UserError if this machine has more workers than GPUs.
    """
    if not (distributed.is_available() and distributed.is_torchelastic_launched()):
        yield ALONE
        return
    if gpus := torch.cuda.device_count():
        if (here := int(os.environ["LOCAL_WORLD_SIZE"])) > gpus:
            raise UserError(
                f"torchrun started {here} workers on a machine where they see {gpus} GPU(s). "
                "Lower --nproc-per-node. JOBS gives each stage only one of the GPUs in CUDA_VISIBLE_DEVICES."
            )
        torch.cuda.set_device(int(os.environ["LOCAL_RANK"]))
    distributed.init_process_group("nccl" if gpus else "gloo", timeout=_PATIENCE)
    yield Workers(distributed.get_rank(), distributed.get_world_size())
    # Not after an error: it could wait for workers that are waiting for this one.
    distributed.destroy_process_group()


class _Sum(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, part: Tensor) -> Tensor:
        total = part.clone(memory_format=torch.contiguous_format)
        distributed.all_reduce(total)
        return total

    @staticmethod
    def backward(ctx: Any, upstream: Tensor) -> Tensor:
        return _Sum.apply(upstream)
