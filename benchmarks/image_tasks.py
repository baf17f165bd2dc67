"""Generated image tasks, each of which some common augmentation or pooling would ruin.

They show whether a recipe holds up on other kinds of label. They are no evidence about real images.
"""

from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np

from rnc.datasets._drawing import OLDEST, face
from rnc.store import SPLITS, Sample, Store, StoreInfo, write_store

_SIDE = 96
Drawing = Callable[[float, np.random.Generator], bytes]


def stripes(label: float, rng: np.random.Generator) -> bytes:
    """The slant of stripes, which survives every augmentation."""
    return face(label * OLDEST, rng)


def dial(label: float, rng: np.random.Generator) -> bytes:
    """Where a needle points, which a flip reverses."""
    pixels, centre, radius = _clutter(rng), rng.uniform(0.35, 0.65, 2) * _SIDE, rng.uniform(20, 32)
    angle = np.radians(240 * label - 120)
    _disc(pixels, centre, radius, rng.uniform(150, 255, 3))
    ends = np.array([centre, centre + 0.9 * radius * np.array([np.sin(angle), -np.cos(angle)])])
    cv2.polylines(pixels, [(16 * ends).astype(np.int32)], False, (20, 20, 20), 2, cv2.LINE_AA, shift=4)
    return _jpeg(pixels, rng)


def colour(label: float, rng: np.random.Generator) -> bytes:
    """The colour of the one disc among boxes, which colour jitter changes."""
    pixels = _clutter(rng)
    _disc(
        pixels,
        rng.uniform(0.2, 0.8, 2) * _SIDE,
        rng.uniform(10, 18),
        np.array([40, 200, 60]) + label * np.array([0, -140, 160]),
    )
    return _jpeg(pixels, rng)


def count(label: float, rng: np.random.Generator) -> bytes:
    """The number of dots, of which a crop loses some."""
    pixels = _clutter(rng) // 2
    for _ in range(round(30 * label)):
        _disc(pixels, rng.uniform(3, _SIDE - 3, 2), rng.uniform(2, 3.5), rng.uniform(140, 255, 3))
    return _jpeg(pixels, rng)


def position(label: float, rng: np.random.Generator) -> bytes:
    """How far to the right a ring lies, which crops move and pooling hides."""
    pixels, centre = _clutter(rng), _SIDE * np.array([0.1 + 0.8 * label, rng.uniform(0.1, 0.9)])
    _disc(pixels, centre, 9, rng.uniform(0, 90, 3))
    _disc(pixels, centre, 5, rng.uniform(160, 255, 3))
    return _jpeg(pixels, rng)


TASKS: dict[str, Drawing] = {task.__name__: task for task in (stripes, dial, colour, count, position)}


def task_store(path: Path, name: str, train: int = 600, val: int = 200, test: int = 400) -> Store:
    """Labels run from 0 to 100. They are noisy, with an SD of 3, so that a network can overfit."""
    rng = np.random.default_rng(0)
    info = StoreInfo(dataset=name, modality="image", label_names=(name,), unit="", generated=True)
    splits = [split for split, size in zip(SPLITS, (train, val, test), strict=True) for _ in range(size)]
    samples = (
        Sample(str(number), TASKS[name](share, rng), (rng.normal(100 * share, 3),), split)
        for number, (split, share) in enumerate(zip(splits, rng.random(len(splits)), strict=True))
    )
    write_store(path, info, samples)
    return Store(path)


def _clutter(rng: np.random.Generator) -> np.ndarray:
    pixels = np.full((_SIDE, _SIDE, 3), rng.integers(256, size=3), np.uint8)
    for x, y, width, height in rng.integers((0, 0, 6, 6), (_SIDE, _SIDE, 36, 36), (12, 4)):
        pixels[y : y + height, x : x + width] = rng.integers(256, size=3)
    return pixels


def _disc(pixels: np.ndarray, centre: np.ndarray, radius: float, shade: np.ndarray) -> None:
    cv2.circle(
        pixels,
        (16 * centre).astype(int).tolist(),
        round(16 * radius),
        shade.tolist(),
        -1,
        cv2.LINE_AA,
        shift=4,
    )


def _jpeg(pixels: np.ndarray, rng: np.random.Generator) -> bytes:
    noisy = (pixels + rng.normal(0, 6, pixels.shape)).clip(0, 255).astype(np.uint8)
    return cv2.imencode(".jpg", noisy)[1].tobytes()
