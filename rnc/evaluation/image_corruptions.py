"""ImageNet-C's corruptions (Hendrycks and Dietterich 2019) for views of any size.

Worker processes import this module, so it imports no torch.
"""

import cv2
import numpy as np
from imagecorruptions import corruption_dict
from PIL import Image

NAMES = tuple(corruption_dict)

# These types have lengths that are given in pixels of an image this wide: a blur's radius, a flake's size.
_REFERENCE_SIZE = 224
_WITH_LENGTHS = {
    "defocus_blur",
    "elastic_transform",
    "frost",
    "gaussian_blur",
    "glass_blur",
    "motion_blur",
    "snow",
    "spatter",
}
# The others draw from NumPy's global generator.
_WITH_OWN_GENERATOR = {"glass_blur", "impulse_noise"}


def corrupt_image(pixels: np.ndarray, name: str, severity: int, seed: int) -> np.ndarray:
    """A corrupted copy of uint8 `pixels` [H, W, 3]. Not for threads: it borrows NumPy's global generator."""
    # Repeating pixels and averaging them again is lossless, so any change is the corruption's own.
    zoom = max(1, round(_REFERENCE_SIZE / min(pixels.shape[:2]))) if name in _WITH_LENGTHS else 1
    enlarged = Image.fromarray(pixels.repeat(zoom, 0).repeat(zoom, 1))
    own_seed = {"seed": seed} if name in _WITH_OWN_GENERATOR else {}
    # The workers already fill the cores.
    cv2.setNumThreads(0)
    borrowed = np.random.get_state()
    np.random.seed(seed)
    try:
        corrupted = np.asarray(corruption_dict[name](enlarged, severity, **own_seed)).astype(np.uint8)
    finally:
        np.random.set_state(borrowed)
    return np.asarray(Image.fromarray(corrupted).reduce(zoom))
