"""RnC pretraining of a ResNet-18 beside the official recipe, in whole epochs with their loading."""

import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from benchmarks import official
from benchmarks.frames import paper_task, profile, spread, write_frames
from benchmarks.timing import best_times, clock
from rnc.batches import TrainingBatches
from rnc.device import fast_precision
from rnc.objectives.settings import ObjectiveSettings
from rnc.store import Sample, Store
from rnc.training.encoder import assemble
from rnc.training.loop import train_epochs
from rnc.training.settings import Run

VIEWS = 2


class Work(NamedTuple):
    size: int
    batch_size: int
    steps: int  # in an epoch


class Side(NamedTuple):
    encoder: nn.Module
    train_epoch: Callable[[], object]


def compare(frames: Sequence[Sample], work: Work, device: torch.device) -> dict[str, Any]:
    """Each side's best of three epochs, of which the first also warms up."""
    frames, precision = spread(frames, work.batch_size * work.steps), fast_precision(device)
    with tempfile.TemporaryDirectory() as folder:
        path = write_frames(Path(folder, "frames.h5"), frames)
        sides = {"baseline": _baseline(frames, work, device), "ours": _ours(path, work, "auto", device)}
        if precision != torch.float32:
            sides["ours_float32"] = _ours(path, work, "float32", device)
        times = best_times({name: side.train_epoch for name, side in sides.items()}, 0, device=device)
        outside = _share_outside_encoder(sides["ours"], device)
    times.setdefault("ours_float32", times["ours"])
    return work._asdict() | {
        "ratio": times["baseline"] / times["ours"],
        "ratio_float32": times["baseline"] / times["ours_float32"],
        "precision": str(precision).removeprefix("torch."),
        "views_per_second": {name: VIEWS * len(frames) / time for name, time in times.items()},
        "share_outside_encoder": outside,
    }


def _baseline(frames: Sequence[Sample], work: Work, device: torch.device) -> Side:
    torch.manual_seed(0)
    encoder = official.resnet18(device)
    views = official.Views(frames, official.training_transform(work.size), VIEWS)
    return Side(
        encoder, official.pretrain(encoder, official.loader(views, work.batch_size, device), device).__next__
    )


def _ours(path: Path, work: Work, precision: str, device: torch.device) -> Side:
    task = paper_task(work.size)
    recipe = profile("paper").recipe.model_copy(update={"epochs": 1, "batch_size": work.batch_size})
    run = Run.parse(
        {"task": task, "objective": ObjectiveSettings(name="rnc"), "recipe": recipe, "precision": precision}
    )
    objective, _ = assemble(run, Store(path), None, device)

    def train_epoch() -> object:
        # Opened anew, or so small a store would be served from the cache of decoded images.
        train = task.selection.subset(Store(path), "train")
        batches = TrainingBatches(
            train, task.views, batch_size=work.batch_size, views=VIEWS, seed=task.seed, device=device
        )
        return list(train_epochs(objective, batches, recipe, official.PRETRAINING_RATE, "pretraining"))

    return Side(objective.model.encoder, train_epoch)


def _share_outside_encoder(side: Side, device: torch.device) -> float:
    """Of one more epoch. On a GPU the waits that this adds end any overlap, so it is an upper bound."""
    marks: list[float] = []  # Entering and leaving the encoder, in turn.

    def mark(*_: object) -> None:
        marks.append(clock(device))

    def after_forward(_module: nn.Module, _inputs: object, features: Tensor) -> None:
        mark()
        features.register_hook(mark)

    with (
        side.encoder.register_forward_pre_hook(mark),
        side.encoder.register_forward_hook(after_forward),
        # The backward pass ends at the first layer's weights.
        next(side.encoder.parameters()).register_hook(mark),
    ):
        seconds = best_times({"epoch": side.train_epoch}, 0, rounds=1, device=device)["epoch"]
    return 1 - sum(end - start for start, end in zip(marks[::2], marks[1::2], strict=True)) / seconds
