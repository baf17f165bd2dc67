"""Estimating how long runs take, from a few measured steps."""

import io
import time
from pathlib import Path

import numpy as np
import torch
from PIL import Image

from rnc.store import SPLITS, Sample, Store, StoreInfo, write_store
from rnc.subset import Selection
from rnc.training.encoder import assemble
from rnc.training.loop import train_epochs
from rnc.training.settings import Run

# A CPU is as fast per sample on a small batch, and the paper's would take it minutes to measure.
_MOST_CPU_PIXELS = 200_000
_STEPS = 2


def seconds_per_sample(run: Run, store: Store, device: torch.device) -> float:
    """Of a training step of `run`, loading included, after an epoch of warming up."""
    size, signal_shape = run.task.views.size, store.info.signal_shape
    area = size * (signal_shape[0] if signal_shape else size)
    most = max(_MOST_CPU_PIXELS // area, 4) if device.type == "cpu" else run.recipe.batch_size
    available = len(store.indices("train"))
    batch_size = min(run.recipe.batch_size, most, available)
    task = run.task.model_copy(
        update={"selection": Selection(train_size=min(batch_size * _STEPS, available))}
    )
    recipe = run.recipe.model_copy(update={"epochs": 2, "batch_size": batch_size})
    objective, batches = assemble(
        run.model_copy(update={"task": task, "recipe": recipe}), store, None, device
    )
    warm, end = (time.perf_counter() for _ in train_epochs(objective, batches, recipe, 1e-6, "measuring"))
    return (end - warm) / (len(batches) * batch_size)


def noise_store(path: Path, size: int, channels: int | None, samples: int) -> Store:
    """Generated images, or signals with `channels`, to measure on while a dataset is not there."""
    random = np.random.default_rng(0)
    info = StoreInfo(
        dataset="noise",
        modality="signal" if channels else "image",
        label_names=("label",),
        unit="",
        generated=True,
        signal_shape=(channels, size) if channels else None,
    )
    if channels:
        data = random.standard_normal((channels, size), np.float32).tobytes()
    else:
        buffer, pixels = io.BytesIO(), random.integers(256, size=(size // 4, size // 4, 3), dtype=np.uint8)
        Image.fromarray(pixels).resize((size, size)).save(buffer, "JPEG")
        data = buffer.getvalue()
    write_store(path, info, (Sample(str(n), data, (float(n % 50),), SPLITS[0]) for n in range(samples)))
    return Store(path)
