"""Test error under corrupted inputs, with every model seeing the same ones."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from rnc.augment.image import evaluation_pixels, to_inputs
from rnc.augment.settings import ViewSettings
from rnc.batches import evaluation_batches
from rnc.evaluation.corrupted_views import CLEAN, SEVERITIES, Corruptions
from rnc.evaluation.entries import Entry
from rnc.evaluation.findings import Finding, Findings, Key
from rnc.evaluation.models import SavedModel, by_model, union
from rnc.evaluation.units import some_units, unit_groups
from rnc.metrics import error_name
from rnc.store import Store
from rnc.subset import Subset

# All versions of one batch are in memory together.
_BYTES_PER_BATCH = 512 << 20
_LARGEST_BATCH = 128


def sweep(
    store: Store,
    models: Path,
    entries: Sequence[Entry],
    device: torch.device,
    *,
    max_samples: int | None = None,
) -> Findings:
    """Score each entry on clean inputs and on every corruption at every severity.

    With `max_samples`, a fixed random choice of that many scored units stands in for the test set.
    """
    findings = Findings(store.info)
    if not entries:
        return findings
    corruptions, users = Corruptions.for_store(store.info), by_model(entries)
    saved = [SavedModel(models, name, device) for name in users]
    for views in dict.fromkeys(model.views for model in saved):
        heads = {m: {entry.head for entry in users[m.name]} for m in saved if m.views == views}
        tests = [
            (entry, model, some_units(entry.selection.subset(store, "test"), max_samples))
            for model in heads
            for entry in users[model.name]
        ]
        shown = union([test for _, _, test in tests])
        predictions = _predictions(heads, shown, views, corruptions, device)
        for entry, model, test in tests:
            rows = np.searchsorted(shown.indices, test.indices)
            errors = {
                setting: test.errors(np.concatenate(batches)[rows])
                for setting, batches in predictions[model, entry.head].items()
            }
            for setting, finding in _summarise(errors, test, corruptions.names):
                findings.by_key[Key(entry.study, entry.method, setting, entry.seed)] = finding
    return findings


def _predictions(
    heads: dict[SavedModel, set[str | None]],
    shown: Subset,
    settings: ViewSettings,
    corruptions: Corruptions,
    device: torch.device,
) -> dict[tuple[SavedModel, str | None], dict[str, list[np.ndarray]]]:
    """Batches of predictions, by model and head, then by setting."""
    predictions: dict[tuple[SavedModel, str | None], dict[str, list[np.ndarray]]]
    predictions = defaultdict(lambda: defaultdict(list))
    for setting, inputs in _inputs(shown, settings, corruptions, device):
        for model, names in heads.items():
            features = model.encode(inputs)
            for head in names:
                predictions[model, head][setting].append(model.predict(features, head))
    return predictions


def _inputs(
    shown: Subset, settings: ViewSettings, corruptions: Corruptions, device: torch.device
) -> Iterator[tuple[str, Tensor]]:
    store = shown.store
    sample_bytes = _views(store, shown.indices[:1], settings).nbytes * len(corruptions.settings)
    batch_size = min(max(_BYTES_PER_BATCH // sample_bytes, 1), _LARGEST_BATCH)
    for samples in np.array_split(shown.indices, math.ceil(len(shown) / batch_size)):
        # On a CPU, the workers and the models would only take cores from each other.
        versions = corruptions.versions(_views(store, samples, settings), samples, wait=device.type == "cpu")
        for setting, views in zip(corruptions.settings, versions, strict=True):
            inputs = torch.from_numpy(views).to(device)
            yield setting, to_inputs(inputs) if store.info.modality == "image" else inputs


def _views(store: Store, samples: np.ndarray, settings: ViewSettings) -> np.ndarray:
    if store.info.modality == "image":
        return evaluation_pixels(store.read(samples), settings)
    return torch.cat(list(evaluation_batches(Subset(store, samples), settings, torch.device("cpu")))).numpy()


def _summarise(
    errors: dict[str, np.ndarray], test: Subset, names: Sequence[str]
) -> Iterator[tuple[str, Finding]]:
    metric, groups = error_name(test.store.info), unit_groups(test)
    means = {f"mean:{s}": np.mean([errors[f"{name}:{s}"] for name in names], axis=0) for s in SEVERITIES}
    for setting, values in (errors | means).items():
        arrays = {"errors": values, "groups": groups} if setting == CLEAN or setting in means else {}
        yield setting, Finding({metric: float(values.mean())}, arrays)
