import importlib
from io import BytesIO

import numpy as np
import pytest
from PIL import Image

from rnc.datasets._drawing import face, scene


@pytest.mark.parametrize("name", ["skyfinder", "agedb", "imdb_wiki"])
def test_the_seed_decides_every_byte(tmp_path, name):
    generate, written = importlib.import_module(f"rnc.datasets.{name}.miniature").generate, []
    for folder, seed in enumerate((0, 0, 1)):
        generate(tmp_path / str(folder), 20, seed)
        written.append({path.name: path.read_bytes() for path in (tmp_path / str(folder)).iterdir()})
    assert written[0] == written[1] != written[2]


@pytest.mark.parametrize(
    ("draw", "labels"),
    [
        (face, np.linspace(1, 100, 150)),
        (lambda label, rng: scene(label, 1093, rng), np.linspace(-15, 40, 150)),
    ],
)
def test_the_label_shows_in_a_small_grey_crop_and_not_in_the_colour(draw, labels):
    rng, slants, colours = np.random.default_rng(0), [], []
    for label in labels:
        image = Image.open(BytesIO(draw(label, rng)))
        down, across = np.gradient(np.array(image.convert("L").crop((12, 12, 34, 34)), float))
        slants.append(np.arctan2(np.median(abs(across)), np.median(abs(down))))
        colours.append(np.array(image.convert("RGB")).mean((0, 1)))
    assert np.corrcoef(labels, slants)[0, 1] > 0.9
    assert abs(np.corrcoef(labels, np.transpose(colours))[0, 1:]).max() < 0.25
