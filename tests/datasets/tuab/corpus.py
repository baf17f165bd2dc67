"""Small corpora for TUAB's tests."""

import numpy as np

from rnc.datasets.tuab.miniature import write_edf
from rnc.datasets.tuab.reader import read
from rnc.datasets.tuab.settings import CHANNELS, Settings
from rnc.prepare.reading import LeftOut, Note
from rnc.store import Sample

NORMAL = "edf/train/normal/01_tcp_ar"


def settings(**changes):
    return Settings(**{"source": "unused", "val_share": 0, "test_share": 0} | changes)


def noise(seconds=50, rate=100, channels=CHANNELS):
    return dict(
        zip(channels, np.random.default_rng(0).normal(0, 10, (len(channels), seconds * rate)), strict=True)
    )


def add(folder, name, age="Age:40", place=NORMAL, signals=None, rate=100):
    path = folder / place / f"{name}.edf"
    write_edf(path, noise() if signals is None else signals, rate, age)
    return path


def overwrite(path, offset, text):
    data = bytearray(path.read_bytes())
    data[offset : offset + len(text)] = text
    path.write_bytes(data)


def convert(folder, **changes):
    """The first recording's windows in microvolts by number, what was left out of it, and its note."""
    reading = read(folder, settings(**changes))
    parts = list(reading.convert(reading.jobs[0]))
    windows = {
        int(part.id.split(":")[1]): 9.7 * np.frombuffer(part.data, "<f4").reshape(reading.info.signal_shape)
        for part in parts
        if isinstance(part, Sample)
    }
    left_out = {part.id.split(":")[1]: part.reason for part in parts if isinstance(part, LeftOut)}
    return windows, left_out, next(part.values for part in parts if isinstance(part, Note))
