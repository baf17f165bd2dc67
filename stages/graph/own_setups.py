"""A setup for a user's own file: an encoder for its kind of input, and every study that applies to it."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from rnc.datasets.settings import DatasetSettings
from rnc.datasets.table.reader import read_file
from rnc.datasets.table.settings import Settings
from rnc.store import Split, StoreInfo

_HEADS = ["l1", "mse", "huber", "dex", "dldl_v2", "or", "corn"]
_ABLATIONS = [
    *("positives=0.5", "similarity=cosine", "similarity=l1", "tau=0.5", "tau=5", "projection=128"),
    *("scheme=finetune", "scheme=regulariser"),
]
_FEWEST_SAMPLES = 16


def own_setup(name: str, settings: DatasetSettings, budget: str) -> dict[str, Any]:
    """Reads the file, and prints what the reader chose."""
    assert isinstance(settings, Settings)
    reading, account = read_file(Path(settings.source).expanduser(), settings.below(Path.cwd()), name)
    print("\n  ".join([f"{name}:", *account.choices()]))
    return {
        **_network(reading.info, on_gpu=budget == "gpu"),
        "labels": {"standardise": True},
        "studies": _studies(reading.info, account.labels),
    }


def _network(info: StoreInfo, on_gpu: bool) -> dict[str, Any]:
    if info.modality == "table":
        return {"encoder": "table_mlp", "views": {"size": 1, "augment": False}}
    if info.signal_shape:
        size = max(1, round(0.8 * info.signal_shape[1]))
        return {"encoder": "resnet1d" if on_gpu else "small_cnn1d", "views": {"size": size}}
    # Mild, since an unknown target may depend on side, colour or size.
    views = {"size": 224 if on_gpu else 48, "min_area": 0.8, "flip": 0, "jitter": 0, "greyscale": 0}
    return {"encoder": "resnet18" if on_gpu else "small_cnn", "views": views}


def _studies(info: StoreInfo, labels: Mapping[Split, np.ndarray]) -> dict[str, Any]:
    has_views, train = info.modality != "table", labels["train"]
    methods = ["supcon", "ranksim", "ordinal_entropy", "rnc_plus", "l1_plus"]
    studies: dict[str, Any] = {
        "heads": _HEADS,
        "methods": ["simclr", "dino"] * has_views + ["lds_fds"] * (train.shape[1] == 1) + methods,
        "controls": ["median", "untrained(l1)", "two_stage(l1)"] + ["l1_two_views"] * has_views,
        "data_efficiency": [size for part in (8, 4, 2) if (size := len(train) // part) >= _FEWEST_SAMPLES],
        "ablation": _ABLATIONS + ["augmentation=none"] * has_views,
    }
    if len(np.unique(labels["test"], axis=0)) > 2:
        studies["ordinality"] = ["l1", "supcon(l1)", "rnc(l1)"]
    # Mains hum needs a sampling rate, which arrays lack.
    if info.modality == "image" or info.sampling_rate:
        studies["corruption"] = ["l1", "rnc(l1)"]
    low, high = np.quantile(train[:, 0], [0.4, 0.6], method="nearest").tolist()
    unseen = {split: (low <= own[:, 0]) & (own[:, 0] <= high) for split, own in labels.items()}
    if unseen["test"].any() and not any(held.all() for held in unseen.values()):
        studies["zero_shot"] = {"middle_fifth": {"held_out": [[low, high]]}}
    return studies
