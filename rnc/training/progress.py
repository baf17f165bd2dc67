"""How far a training has come: all that it needs in order to go on."""

import math
import sys
from collections import defaultdict
from collections.abc import Callable, Mapping

import torch
from torch import Tensor, nn

from rnc.checkpoints.checkpoint import Checkpoint


class Progress:
    """Starts from the checkpoint if there is one, and then also restores the objective and the generators."""

    def __init__(self, objective: nn.Module, checkpoint: Checkpoint) -> None:
        self._objective, self._checkpoint = objective, checkpoint
        # Each finished epoch's values.
        self.history: list[dict[str, float]] = []
        # The optimiser's.
        self.memory: dict[str, Tensor] = {}
        # The epoch to keep, its validation error, and its weights unless they are the last epoch's.
        self.epoch, self.val_error = 0, math.inf
        self.weights: dict[str, Tensor] = {}
        if saved := checkpoint.load():
            self._restore(*saved)

    def replay(self, curves: Callable[[Mapping[str, float], int], None], title: str, epochs: int) -> int:
        """Give `curves` the epochs that are done, and return their number."""
        for epoch, values in enumerate(self.history, start=1):
            curves(values, epoch)
        if self.history and self._checkpoint.workers.leads:
            print(f"{title}: continuing after epoch {len(self.history)} of {epochs}", file=sys.stderr)
        return len(self.history)

    def keep(self, epoch: int, val_error: float, weights: Mapping[str, Tensor]) -> None:
        self.epoch, self.val_error = epoch, val_error
        self.weights = {name: value.clone() for name, value in weights.items()}

    def finish_epoch(self, values: dict[str, float], epochs: int) -> None:
        """Save after the last of `epochs`, and after any other that is due. Every worker makes this call."""
        self.history.append(values)
        if self._checkpoint.folder and (len(self.history) == epochs or self._checkpoint.due()):
            self._save()

    def _save(self) -> None:
        workers, device = self._checkpoint.workers, self._checkpoint.device
        own = {"cpu": torch.get_rng_state()}
        if device.type == "cuda":
            own["cuda"] = torch.cuda.get_rng_state(device)
        groups = {
            "objective": self._objective.state_dict(),
            "memory": self.memory,
            "kept": self.weights,
            # A row per worker: with dropout, shares of different sizes draw different amounts.
            "random": {name: workers.join(row[None].to(device), workers.count) for name, row in own.items()},
        }
        tensors = {f"{group}/{name}": value for group in groups for name, value in groups[group].items()}
        record = {"history": self.history, "epoch": self.epoch, "val_error": self.val_error}
        self._checkpoint.save(len(self.history), record, tensors)

    def _restore(self, record: dict, tensors: dict[str, Tensor]) -> None:
        groups: dict[str, dict[str, Tensor]] = defaultdict(dict)
        for path, value in tensors.items():
            group, name = path.split("/", 1)
            groups[group][name] = value
        self.history, self.epoch, self.val_error = record["history"], record["epoch"], record["val_error"]
        self.memory, self.weights = groups["memory"], groups["kept"]
        self._objective.load_state_dict(groups["objective"])
        own = {name: rows[self._checkpoint.workers.rank].clone() for name, rows in groups["random"].items()}
        torch.set_rng_state(own["cpu"])
        if "cuda" in own:
            torch.cuda.set_rng_state(own["cuda"], self._checkpoint.device)
