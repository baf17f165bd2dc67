"""The pictures of the generated miniatures.

A label shows as the slant of stripes, from level to upright. That survives crops, flips, colour jitter
and greyscale, while colour, brightness, contrast and the stripes' width vary and say nothing.
"""

from io import BytesIO

import numpy as np
from PIL import Image

OLDEST = 100
COLDEST, HOTTEST = -15.0, 40.0


def face(age: float, rng: np.random.Generator) -> bytes:
    """A JPEG of an oval on a plain ground. About one in ten is greyscale, as old photographs are."""
    height, width = rng.integers(44, 60, 2)
    y, x = np.mgrid[:height, :width]
    oval = np.hypot(y / height - rng.uniform(0.4, 0.6), 1.3 * (x / width - rng.uniform(0.4, 0.6))) < 0.42
    ground = np.where(oval[..., None], rng.uniform(50, 205, 3), rng.uniform(50, 205, 3))
    return _striped(ground, age / OLDEST, rng, "L" if rng.random() < 0.1 else "RGB")


def scene(temperature: float, camera: int, rng: np.random.Generator) -> bytes:
    """A JPEG of a skyline. Its shape, size and colours are the camera's; the light is the moment's."""
    site = np.random.default_rng(camera)
    y, x = np.mgrid[:48, : site.choice([56, 60, 64])]
    sky = y < site.integers(12, 36, 8)[x // 8]
    ground = np.where(sky[..., None], site.uniform(110, 200, 3), site.uniform(60, 130, 3))
    light = rng.uniform(0.55, 1.15) * rng.uniform(0.8, 1.2, 3)
    return _striped(ground * light, (temperature - COLDEST) / (HOTTEST - COLDEST), rng, "RGB")


def truncated(jpeg: bytes) -> bytes:
    """A file that opens, and fails only when it is decoded."""
    return jpeg[: (jpeg.index(b"\xff\xda") + len(jpeg)) // 2]


def placeholder() -> bytes:
    return _jpeg(Image.new("L", (1, 1)))


def _striped(ground: np.ndarray, steepness: float, rng: np.random.Generator, mode: str) -> bytes:
    y, x = np.indices(ground.shape[:2])
    angle = rng.choice([-1, 1]) * np.radians(5 + 80 * steepness)
    turns = (x * np.sin(angle) + y * np.cos(angle)) / rng.uniform(6, 12) + rng.random()
    stripes = rng.uniform(15, 45) * np.sin(2 * np.pi * turns) + rng.normal(0, 5, y.shape)
    return _jpeg(Image.fromarray((ground + stripes[..., None]).clip(0, 255).astype(np.uint8)).convert(mode))


def _jpeg(image: Image.Image) -> bytes:
    image.save(encoded := BytesIO(), "JPEG", quality=80)
    return encoded.getvalue()
