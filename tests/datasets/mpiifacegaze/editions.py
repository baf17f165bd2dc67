"""What the tests of both editions share."""

import io

import numpy as np
from PIL import Image

from rnc.datasets.mpiifacegaze.reader import read
from rnc.datasets.mpiifacegaze.settings import Settings
from rnc.prepare.reading import LeftOut
from rnc.prepare.workers import outcomes
from rnc.store import Sample


def converted(source, **changes):
    """The samples, and the reason for each thing left out."""
    reading = read(source, Settings(**{"source": "unused", "val_share": 0, "test_share": 0} | changes))
    parts = [*reading.left_out, *(part for outcome in outcomes(reading, 1) for part in outcome)]
    reasons = {part.id: part.reason for part in parts if isinstance(part, LeftOut)}
    return [part for part in parts if isinstance(part, Sample)], reasons


def pixels(sample):
    return np.asarray(Image.open(io.BytesIO(sample.data))).astype(int)
