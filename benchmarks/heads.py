"""The seven heads on a frozen ResNet-18 beside the official recipe. Its weights are random on both sides."""

import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch

from benchmarks import official
from benchmarks.frames import paper_task, profile, spread, write_frames
from benchmarks.timing import best_times, clock
from rnc.heads.base import build_head
from rnc.heads.space import LabelSpace
from rnc.store import Sample, Store
from rnc.training.frozen import fit_heads
from rnc.training.settings import HeadsRun

BASELINE_EPOCHS = 2
_DIM = 512


class Work(NamedTuple):
    size: int
    train_samples: int
    val_samples: int


def compare(frames: Sequence[Sample], work: Work, device: torch.device) -> dict[str, Any]:
    """Ours runs once, in full. The baseline's time is each head's best epoch, times the number of epochs."""
    paper = profile("paper")
    run = HeadsRun(
        task=paper_task(work.size), heads=paper.setups["skyfinder"].studies.heads, recipe=paper.heads
    )
    train, val = spread(frames[::2], work.train_samples), spread(frames[1::2], work.val_samples)
    baseline = run.recipe.epochs * _baseline_epoch(run, train, val, device)
    with tempfile.TemporaryDirectory() as folder:
        store, start = Store(write_frames(Path(folder, "frames.h5"), train, val)), clock(device)
        fit_heads(run, store, start=None, device=device, title="heads", curves=lambda *_: None)
        ours = clock(device) - start
    return work._asdict() | {
        "ratio": baseline / ours,
        "precision": "float32",
        "heads": run.heads,
        "recipe": run.recipe.model_dump(),
        "baseline_epochs_timed": BASELINE_EPOCHS,
        "seconds": {"baseline_scaled": baseline, "ours": ours},
    }


def _baseline_epoch(
    run: HeadsRun, train: Sequence[Sample], val: Sequence[Sample], device: torch.device
) -> float:
    """Seconds for one epoch of every head, with its validation."""
    torch.manual_seed(0)
    size, batch_size, encoder = run.task.views.size, run.recipe.batch_size, official.resnet18(device)
    space = LabelSpace.fit(np.array([frame.label for frame in train]), run.task.labels)
    loaders = (
        official.loader(official.Views(train, official.training_transform(size)), batch_size, device),
        official.loader(
            official.Views(val, official.evaluation_transform(size)), batch_size, device, training=False
        ),
    )
    heads = {name: build_head(name, _DIM, space).to(device) for name in run.heads}
    jobs = {
        name: official.fit_head(head, encoder, *loaders, run.recipe.epochs, device).__next__
        for name, head in heads.items()
    }
    return sum(best_times(jobs, 0, rounds=BASELINE_EPOCHS, device=device).values())
