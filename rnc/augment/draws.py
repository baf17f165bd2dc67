"""What is done to each view of an image, as numbers: torchvision's distributions, drawn a batch at a time."""

import numpy as np

from rnc.augment.settings import ViewSettings

# One view: a crop is resized, a square of the result is kept, and that is flipped and recoloured.
# Pairs are (vertical, horizontal).
RECIPE = np.dtype(
    [
        ("corner", np.int64, 2),
        ("extent", np.int64, 2),
        ("resized", np.int64, 2),
        ("offset", np.int64, 2),
        # The jitter steps in the order of their use, and each one's factor by its number.
        ("order", np.int64, 4),
        ("factors", np.float32, 4),
        ("jitter", np.bool_),
        ("flip", np.bool_),
        ("greyscale", np.bool_),
    ],
    align=True,
)
BRIGHTNESS, CONTRAST, SATURATION, HUE = range(4)
_LOWEST_FACTORS, _HIGHEST_FACTORS = (0.6, 0.6, 0.6, -0.1), (1.4, 1.4, 1.4, 0.1)
_WIDEST_ASPECT = 4 / 3
_CROP_ATTEMPTS = 10
_CENTRE_SHARE = 224 / 256


def training_recipes(shapes: np.ndarray, settings: ViewSettings, rng: np.random.Generator) -> np.ndarray:
    """An independent random recipe for each (height, width) in `shapes` [n, 2]."""
    count = len(shapes)
    recipes = _whole_image(shapes, settings)

    attempts = (count, _CROP_ATTEMPTS, 1)
    squares = shapes**2 if settings.stretch else shapes.prod(1, keepdims=True)
    areas = squares[:, None] * rng.uniform(settings.min_area, 1, attempts)
    aspects = _WIDEST_ASPECT ** (rng.uniform(-1, 1, attempts) * (-1, 1))
    extents = np.rint(np.sqrt(areas * aspects)).astype(np.int64)
    fits = ((extents > 0) & (extents <= shapes[:, None])).all(2)
    found = np.flatnonzero(fits.any(1))
    recipes["extent"][found] = extent = extents[found, fits[found].argmax(1)]
    recipes["corner"][found] = rng.integers(shapes[found] - extent, endpoint=True)

    recipes["order"] = rng.random((count, 4)).argsort(1)
    recipes["factors"] = rng.uniform(_LOWEST_FACTORS, _HIGHEST_FACTORS, (count, 4))
    for step in ("flip", "jitter", "greyscale"):
        recipes[step] = rng.random(count) < getattr(settings, step)
    return recipes


def evaluation_recipes(shapes: np.ndarray, settings: ViewSettings) -> np.ndarray:
    """The recipe of the evaluation view for each (height, width) in `shapes` [n, 2]."""
    if settings.stretch or settings.min_area > _CENTRE_SHARE**2:
        # A centre crop would show less of the image than any training view does.
        return _whole_image(shapes, settings)
    recipes = np.zeros(len(shapes), RECIPE)
    recipes["extent"] = shapes
    recipes["resized"] = round(settings.size / _CENTRE_SHARE) * shapes // shapes.min(1, keepdims=True)
    recipes["offset"] = np.rint((recipes["resized"] - settings.size) / 2)
    return recipes


def _whole_image(shapes: np.ndarray, settings: ViewSettings) -> np.ndarray:
    """The largest central crop with an allowed aspect, which is also used when no random crop fits."""
    recipes = np.zeros(len(shapes), RECIPE)
    allowed = np.minimum(shapes, np.rint(shapes[:, ::-1] * _WIDEST_ASPECT))
    recipes["extent"] = shapes if settings.stretch else allowed
    recipes["corner"] = (shapes - recipes["extent"]) // 2
    recipes["resized"] = settings.size
    return recipes
