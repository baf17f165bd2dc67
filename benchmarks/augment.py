"""Decoding and augmenting on one core, beside per-image Pillow and torchvision transforms.

    RNC_SAMPLE_DATA=<folder that holds skyfinder/> python -m benchmarks.augment

Both sides decode each image once and end with a float32 batch. Ours also reads its store, which is opened
anew for each round so that no decoded image is reused; the baseline has its bytes in memory.
"""

import io
import tempfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from PIL import Image

from benchmarks.frames import real_frames, spread, write_frames
from benchmarks.official import training_transform
from benchmarks.timing import CPU, best_times
from rnc.augment.settings import ViewSettings
from rnc.batches import TrainingBatches
from rnc.device import choose_device
from rnc.errors import exit_on_user_error
from rnc.store import Sample, Store
from rnc.subset import Selection


class Work(NamedTuple):
    size: int
    views: int
    batch_size: int = 64
    seconds: float = 2


WORKS = (Work(224, 2), Work(224, 1), Work(48, 2))


def enlarged(frame: Sample, rng: np.random.Generator) -> Sample:
    """A 640 x 480 stand-in for a full-size frame. Without sensor noise it would decode too easily."""
    smooth = np.asarray(Image.open(io.BytesIO(frame.data)).convert("RGB").resize((640, 480)))
    pixels = smooth + rng.normal(0, 4, (480, 640, 1))
    Image.fromarray(pixels.clip(0, 255).astype(np.uint8)).save(file := io.BytesIO(), "JPEG", quality=90)
    return replace(frame, data=file.getvalue())


def views_per_second(frames: Sequence[Sample], work: Work) -> dict[str, float]:
    """The rates of "baseline" and "ours", with the frames as one batch."""
    transform = training_transform(work.size)

    def baseline() -> object:
        torch.manual_seed(0)
        images = (Image.open(io.BytesIO(frame.data)).convert("RGB") for frame in frames)
        return torch.stack([transform(image) for image in images for _ in range(work.views)])

    def ours() -> object:
        subset, settings = Selection().subset(Store(path), "train"), ViewSettings(size=work.size)
        batches = TrainingBatches(
            subset, settings, batch_size=len(frames), views=work.views, seed=0, device=CPU
        )
        return list(batches.epoch(0))

    with tempfile.TemporaryDirectory() as folder:
        path = write_frames(Path(folder, "frames.h5"), frames)
        times = best_times({"baseline": baseline, "ours": ours}, work.seconds)
    return {name: len(frames) * work.views / time for name, time in times.items()}


def compare(frames: Sequence[Sample], works: Sequence[Work]) -> list[dict[str, Any]]:
    """Print and return a row for each work and source."""
    rows, threads = [], torch.get_num_threads()
    torch.set_num_threads(1)
    print(f"{'source':<22}{'size':>5}{'views':>7}{'baseline/s':>12}{'ours/s':>9}{'ratio':>7}")
    for work in works:
        batch, rng = spread(frames, work.batch_size), np.random.default_rng(0)
        sources = {"sample frames": batch, "enlarged to 640 x 480": [enlarged(frame, rng) for frame in batch]}
        for name, source in sources.items():
            rates = views_per_second(source, work)
            baseline, ours, (size, views, *_) = rates["baseline"], rates["ours"], work
            print(f"{name:<22}{size:>5}{views:>7}{baseline:>12.0f}{ours:>9.0f}{ours / baseline:>6.1f}x")
            row = {"source": name, "size": size, "views": views}
            rows.append(row | {"ratio": ours / baseline, "views_per_second": rates})
    torch.set_num_threads(threads)
    return rows


def main() -> None:
    choose_device()  # Its tuning of the process serves both sides.
    with exit_on_user_error("the benchmark"):
        compare(real_frames(), WORKS)


if __name__ == "__main__":
    main()
