"""Views of stored images: decoded once, rendered to bytes, and scaled on the device."""

from collections.abc import Sequence

import cv2
import numpy as np
import torch
from torch import Tensor

from rnc.augment.draws import evaluation_recipes, training_recipes
from rnc.augment.settings import ViewSettings
from rnc.errors import UserError
from rnc.store import StoreInfo

_AS_STORED_RGB = cv2.IMREAD_COLOR_RGB | cv2.IMREAD_IGNORE_ORIENTATION


def check(settings: ViewSettings, info: StoreInfo, augment: bool) -> None:
    if augment and settings.flip and info.label_distance == "angular":
        raise UserError(
            f"{info.dataset} has directions as labels, which a flipped image contradicts. Set flip to 0."
        )


def decode(blob: np.ndarray | bytes, info: StoreInfo | None = None) -> np.ndarray:
    """uint8 RGB [height, width, 3] of an encoded image, greyscale ones included."""
    image = cv2.imdecode(np.frombuffer(blob, np.uint8), _AS_STORED_RGB) if len(blob) else None
    if image is None:
        raise UserError("An image in the store cannot be decoded. Prepare the dataset again.")
    return image


def draw_recipes(
    images: Sequence[np.ndarray],
    settings: ViewSettings,
    views: int,
    rng: np.random.Generator | None,
    among: tuple[np.ndarray, slice] | None = None,
) -> np.ndarray:
    """[images, views] recipes: of random training views, or without `rng` of the evaluation view.

    For images that are part of a batch, `among` holds the shapes of all of it and their rows in it.
    """
    shapes, rows = among or (np.array([image.shape for image in images]), slice(None))
    shapes = np.repeat(shapes[:, :2], views, axis=0)
    recipes = training_recipes(shapes, settings, rng) if rng else evaluation_recipes(shapes, settings)
    return recipes.reshape(-1, views)[rows]


def make_views(
    images: Sequence[np.ndarray],
    settings: ViewSettings,
    views: int,
    rng: np.random.Generator | None,
    among: tuple[np.ndarray, slice] | None = None,
) -> np.ndarray:
    """uint8 [images, views, size, size, 3]: the views of `draw_recipes`, rendered on the CPU."""
    from rnc.augment.kernels import render  # Stages that make no views are spared Numba's start-up.

    recipes = draw_recipes(images, settings, views, rng, among)
    pixels = np.empty((len(images), views, settings.size, settings.size, 3), np.uint8)
    for image, its_recipes, its_pixels in zip(images, recipes, pixels, strict=True):
        render(image, its_recipes, its_pixels)
    return pixels


def evaluation_pixels(blobs: Sequence[np.ndarray | bytes], settings: ViewSettings) -> np.ndarray:
    """The evaluation view of each encoded image, as uint8 [images, size, size, 3]."""
    return make_views([decode(blob) for blob in blobs], settings, 1, None)[:, 0]


def to_inputs(pixels: np.ndarray | Tensor) -> Tensor:
    """uint8 [..., height, width, 3] as float32 [..., 3, height, width] in -1..1, channels last in memory."""
    values = torch.as_tensor(pixels).to(torch.float32, copy=True)
    return torch.add(torch.tensor(-1.0), values, alpha=1 / 127.5, out=values).movedim(-1, -3)
