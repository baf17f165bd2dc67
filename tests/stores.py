"""Tiny generated stores whose labels can be learned, for any test that needs samples.

Samples go to train, val and test as 3:1:1 in turn. Keywords beyond those named override StoreInfo's fields.
"""

import io

import numpy as np
from PIL import Image

from rnc.store import Column, Sample, Store, StoreInfo, write_store

_SPLITS = ("train", "train", "train", "val", "test")


def image_store(path, n=100, labels=1, *, shape=(40, 48), seed=0, **info):
    """JPEGs of stripes. The labels, 0 to 40, are the share of each stripe that is bright and their tilt.

    Both survive crops, flips and colour jitter. The groups are "camera" (3) and "day" (2 samples each).
    """
    rng = np.random.default_rng(seed)
    values = rng.uniform(0, 40, (n, labels)).round(1)
    y, x = np.indices(shape)

    def encoded(label):
        tilt = label[1] / 40 * np.pi / 2 if labels > 1 else 0.0
        phase = ((y * np.cos(tilt) + x * np.sin(tilt)) / 12 + rng.random()) % 1
        bright = np.clip((0.1 + label[0] / 50 - phase) * 12 + 0.5, 0, 1)
        pixels = 40 + bright[..., None] * rng.uniform(140, 190, 3) + rng.normal(0, 4, (*shape, 3))
        file = io.BytesIO()
        Image.fromarray(pixels.clip(0, 255).astype(np.uint8)).save(file, "JPEG", quality=90)
        return file.getvalue()

    groups = [{"camera": f"c{i % 3}", "day": f"d{i // 10}-{i % 5}"} for i in range(n)]
    return _write(path, values, map(encoded, values), groups, {"modality": "image", **info})


def signal_store(path, n=100, labels=1, *, shape=(3, 128), seed=0, **info):
    """Noisy sines with an SD near 1. The labels, 0 to 40, set the frequencies of the channels in turn.

    The group "recording" holds pairs of windows that share their labels and their split.
    """
    rng = np.random.default_rng(seed)
    recordings = [i // 10 * 5 + i % 5 for i in range(n)]
    values = rng.uniform(0, 40, (n, labels)).round(1)[recordings]

    def encoded(label):
        frequencies = 0.2 + np.resize(label, (shape[0], 1)) / 40
        waves = np.sin(frequencies * np.arange(shape[1]) + rng.uniform(0, 2 * np.pi, (shape[0], 1)))
        return (1.35 * waves + rng.normal(0, 0.3, shape)).astype("<f4").tobytes()

    fields = {"modality": "signal", "signal_shape": shape, "sampling_rate": 100.0, **info}
    return _write(path, values, map(encoded, values), [{"recording": f"r{r}"} for r in recordings], fields)


def table_store(path, n=100, labels=1, *, seed=0, **info):
    """Three numbers, of which the last is sometimes empty, and a category. The labels follow from them."""
    rng = np.random.default_rng(seed)
    rows = np.column_stack([rng.uniform(0, 1, (n, 3)) * [1, 1000, 1], rng.integers(3, size=n)])
    values = np.column_stack([30 * rows[:, 0] + 5 * rows[:, 3], rows[:, 1] / 25])[:, :labels].round(1)
    rows[::7, 2] = np.nan
    columns = (*(Column(name=name) for name in "abc"), Column(name="kind", categories=("x", "y", "z")))
    fields = {"modality": "table", "columns": columns, **info}
    return _write(path, values, map(bytes, rows.astype("<f4")), [{}] * n, fields)


def _write(path, values, blobs, groups, fields):
    names = ("first", "second")[: values.shape[1]]
    info = StoreInfo(**{"dataset": "toy", "label_names": names, "unit": "units", "generated": True, **fields})
    samples = (
        Sample(f"s{i}", blob, tuple(values[i]), _SPLITS[i % 5], groups[i]) for i, blob in enumerate(blobs)
    )
    write_store(path, info, samples)
    return Store(path)
