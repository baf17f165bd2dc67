"""How format_1.tar.xz was made, from generated data. It is never made again: that would test nothing.

In a checkout of commit 12d4ced: `PYTHONPATH=. python write_format_1.py FOLDER`, then tar its content.
"""

import hashlib
import json
import sys
from pathlib import Path

import torch

from rnc.evaluation.entries import Entry
from rnc.evaluation.scores import score
from rnc.settings import module_names
from rnc.subset import Selection
from rnc.training.encoder import train_encoder
from rnc.training.frozen import fit_heads
from rnc.training.settings import HeadsRun, Run
from tests.stores import image_store, signal_store
from tests.training.runs import QUIET, no_curves


def write(folder, store, encoder, size):
    task = {"seed": 0, "encoder": encoder, "views": {"size": size}, "labels": {"bin_width": 10}}
    recipe = {"epochs": 4, "batch_size": 12}
    run = Run(task=task, objective={"name": "rnc"}, recipe=recipe, precision="float32")
    start = train_encoder(run, 0.05, store, curves=no_curves, **QUIET).model
    for weight in start.parameters():
        if weight.ndim > 1:  # A few distinct values, so that the archive is small.
            weight.data = (weight.data / (step := 2 * weight.data.std())).round() * step + 0.0
    heads = HeadsRun(
        task=task, heads=module_names("rnc.heads"), recipe=recipe | {"views": 2, "rates": [0.01, 0.1]}
    )
    model, _ = fit_heads(heads, store, curves=no_curves, **QUIET | {"start": start})
    model.save(folder / "model")
    entries = [Entry(study="heads", method=f"rnc({h})", seed=0, model="model", head=h) for h in ("l1", "dex")]
    findings = score(store, folder, entries, torch.device("cpu"))
    findings.save(folder / "findings.h5")
    features = model.features(Selection().subset(store, "test"))
    expected = {
        "info": store.info.model_dump(mode="json"),
        "digest": store.digest,
        "ids": store.ids.tolist(),
        "labels": store.labels.tolist(),
        "splits": {split: store.indices(split).tolist() for split in ("train", "val", "test")},
        "groups": {name: store.group(name).tolist() for name in store.group_names},
        "samples": [hashlib.sha256(sample).hexdigest() for sample in store.read(range(len(store)))],
        "predictions": {head: model.predict(features, head).tolist() for head in model.heads},
        "findings": [
            [key, finding.metrics, {name: array.tolist() for name, array in finding.arrays.items()}]
            for key, finding in findings.by_key.items()
        ],
    }
    (folder / "expected.json").write_text(json.dumps(expected))


if __name__ == "__main__":
    images, signals = Path(sys.argv[1], "image"), Path(sys.argv[1], "signal")
    write(images, image_store(images / "store.h5", 40, dependent_group="day"), "small_cnn", 32)
    write(signals, signal_store(signals / "store.h5", 40, score_group="recording"), "small_cnn1d", 96)
