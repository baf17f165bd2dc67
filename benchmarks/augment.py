"""Decoding and augmenting on one core, beside per-image Pillow and torchvision transforms.

    RNC_SAMPLE_DATA=<folder that holds skyfinder/> python -m benchmarks.augment

Both sides decode each image once and end with a float32 batch. Ours also reads its store, which is opened
anew for each round so that no decoded image is reused; the baseline has its bytes in memory.
"""

import io
import os
import sys
import tempfile
import zipfile
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import torch
from PIL import Image
from torchvision import transforms

from benchmarks.timing import best_times
from rnc.augment.settings import ViewSettings
from rnc.batches import TrainingBatches
from rnc.device import choose_device
from rnc.prepare.images import stored_image
from rnc.prepare.reading import DamagedFile
from rnc.store import Sample, Store, StoreInfo, write_store
from rnc.subset import Selection

BATCH = 64


def sample_frames(folder: Path, count: int) -> list[bytes]:
    """`count` undamaged frames, spread over the cameras and the year."""
    frames = []
    for path in sorted((folder / "skyfinder").glob("*.zip")):
        with zipfile.ZipFile(path) as archive:
            for name in sorted(name for name in archive.namelist() if name.endswith(".jpg")):
                try:
                    frames.append(stored_image(archive.read(name), short_side=480))
                except DamagedFile:
                    continue
    if len(frames) < count:
        sys.exit(f"{folder / 'skyfinder'} has {len(frames)} usable frames in zip files; {count} are needed.")
    return frames[:: len(frames) // count][:count]


def enlarged(frame: bytes, rng: np.random.Generator) -> bytes:
    """A 640 x 480 stand-in for a full-size frame. Without sensor noise it would decode too easily."""
    smooth = np.asarray(Image.open(io.BytesIO(frame)).convert("RGB").resize((640, 480)))
    pixels = smooth + rng.normal(0, 4, (480, 640, 1))
    Image.fromarray(pixels.clip(0, 255).astype(np.uint8)).save(file := io.BytesIO(), "JPEG", quality=90)
    return file.getvalue()


def paper_transform(size: int) -> Callable[[Image.Image], torch.Tensor]:
    return transforms.Compose(
        [
            transforms.RandomResizedCrop(size, scale=(0.2, 1)),
            transforms.RandomHorizontalFlip(),
            transforms.RandomApply([transforms.ColorJitter(0.4, 0.4, 0.4, 0.1)], p=0.8),
            transforms.RandomGrayscale(p=0.2),
            transforms.ToTensor(),
            transforms.Normalize([0.5] * 3, [0.5] * 3),
        ]
    )


def views_per_second(frames: Sequence[bytes], size: int, views: int, seconds: float = 2) -> dict[str, float]:
    """The rates of "baseline" and "ours", with the frames as one batch."""
    transform, device = paper_transform(size), torch.device("cpu")

    def baseline() -> object:
        torch.manual_seed(0)
        images = (Image.open(io.BytesIO(frame)).convert("RGB") for frame in frames)
        return torch.stack([transform(image) for image in images for _ in range(views)])

    def ours() -> object:
        subset, settings = Selection().subset(Store(path), "train"), ViewSettings(size=size)
        batches = TrainingBatches(
            subset, settings, batch_size=len(frames), views=views, seed=0, device=device
        )
        return list(batches.epoch(0))

    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "frames.h5")
        info = StoreInfo(dataset="frames", modality="image", label_names=("unused",), unit="")
        write_store(path, info, (Sample(str(i), frame, (0.0,), "train") for i, frame in enumerate(frames)))
        times = best_times({"baseline": baseline, "ours": ours}, seconds)
    return {name: len(frames) * views / time for name, time in times.items()}


def main() -> None:
    if not (folder := os.environ.get("RNC_SAMPLE_DATA")):
        sys.exit("Set RNC_SAMPLE_DATA to the folder that holds skyfinder/.")
    choose_device()  # Its tuning of the process serves both sides.
    torch.set_num_threads(1)
    frames, rng = sample_frames(Path(folder), BATCH), np.random.default_rng(0)
    sources = {"sample frames": frames, "enlarged to 640 x 480": [enlarged(frame, rng) for frame in frames]}
    print(f"{'source':<22}{'size':>5}{'views':>7}{'baseline/s':>12}{'ours/s':>9}{'ratio':>7}")
    for name, blobs in sources.items():
        for size, views in ((224, 2), (224, 1), (48, 2)):
            rates = views_per_second(blobs, size, views)
            baseline, ours = rates["baseline"], rates["ours"]
            print(f"{name:<22}{size:>5}{views:>7}{baseline:>12.0f}{ours:>9.0f}{ours / baseline:>6.1f}x")


if __name__ == "__main__":
    main()
