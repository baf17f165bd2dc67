"""The Triton renderer against the CPU's, which tests/augment holds to torchvision."""

import numpy as np
import pytest
import torch

from rnc.augment.image import draw_recipes, make_views
from rnc.augment.settings import ViewSettings
from rnc.triton_support import runs_triton

DEVICE = torch.device("cuda" if torch.cuda.is_available() else "cpu")
pytestmark = pytest.mark.skipif(not runs_triton(DEVICE), reason="needs a GPU, or Triton's interpreter")


@pytest.mark.parametrize("seed", [None, 0])
@pytest.mark.parametrize("size", [37, 224] if DEVICE.type == "cuda" else [37])
def test_views_are_the_cpus_up_to_rounding(size, seed):
    from rnc.augment.gpu import pack, render

    shapes = [(20, 30), (90, 61), (1, 1), (5, 70), *[(480, 640), (144, 256)] * 8 * (DEVICE.type == "cuda")]
    images = [np.random.default_rng(0).integers(256, size=(*shape, 3), dtype=np.uint8) for shape in shapes]

    def request():
        return images, ViewSettings(size=size), 3, None if seed is None else np.random.default_rng(seed)

    packed = (tensor.to(DEVICE) for tensor in pack(images, draw_recipes(*request())))
    gaps = np.abs(render(*packed, size=size).cpu().numpy().astype(int) - make_views(*request()))
    assert gaps.max() <= 1
    assert gaps.mean() < 0.02
