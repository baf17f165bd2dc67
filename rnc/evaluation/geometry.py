"""The studies that look at features, not predictions: ordinality and spurious."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch

from rnc.evaluation.embedding import embed
from rnc.evaluation.entries import Entry
from rnc.evaluation.findings import Findings, Key
from rnc.evaluation.models import SavedModel, by_model
from rnc.evaluation.ordinality import ordinality, similarity_matrix
from rnc.evaluation.spurious import CAMERA, spurious
from rnc.evaluation.units import some_samples
from rnc.store import Split, Store
from rnc.subset import Subset

# Pairs grow with the square of this.
MAX_PAIRED = 2000
MAX_PROBE_SAMPLES = 10_000


def probe(store: Store, models: Path, entries: Sequence[Entry], device: torch.device) -> Findings:
    """Measure each entry's features. The lowest seed of each method also gets the arrays for figures."""
    findings = Findings(store.info)
    for name, users in by_model(entries).items():
        needs = [_samples(store, entry) for entry in users]
        encoded = iter(
            SavedModel(models, name, device).features([s for need in needs for s in need.values()])
        )
        # Both studies draw the same map.
        maps: dict[bytes, np.ndarray] = {}
        for entry, subsets in zip(users, needs, strict=True):
            features = {split: next(encoded).cpu().double().numpy() for split in subsets}
            shown = some_samples(subsets["test"], MAX_PAIRED)
            shown_features = features["test"][np.searchsorted(subsets["test"].indices, shown.indices)]
            if entry.study == "ordinality":
                finding = ordinality(shown_features, shown)
            else:
                finding = spurious(features, subsets)
            if _has_lowest_seed(entry, entries):
                if (samples := shown.indices.tobytes()) not in maps:
                    maps[samples] = embed(shown_features)
                finding.arrays.update(_figure_arrays(entry, shown_features, shown), embedding=maps[samples])
            findings.by_key[Key(entry.study, entry.method, entry.setting, entry.seed)] = finding
    return findings


def _samples(store: Store, entry: Entry) -> dict[Split, Subset]:
    test = entry.selection.subset(store, "test")
    if entry.study == "ordinality":
        return {"test": some_samples(test, MAX_PAIRED)}
    if entry.study != "spurious":
        raise ValueError(f"{entry.study} is not a study of features")
    return {
        "train": some_samples(entry.selection.subset(store, "train"), MAX_PROBE_SAMPLES),
        "val": some_samples(entry.selection.subset(store, "val"), MAX_PROBE_SAMPLES),
        "test": test,
    }


def _has_lowest_seed(entry: Entry, entries: Sequence[Entry]) -> bool:
    row = (entry.study, entry.method, entry.setting)
    return entry.seed == min(e.seed for e in entries if (e.study, e.method, e.setting) == row)


def _figure_arrays(entry: Entry, features: np.ndarray, shown: Subset) -> dict[str, np.ndarray]:
    if entry.study == "ordinality":
        return {"labels": shown.labels, "similarity": similarity_matrix(features, shown.labels)}
    names, codes = np.unique(shown.group(CAMERA), return_inverse=True)
    return {"labels": shown.labels, "cameras": codes, "camera_names": np.array([n.encode() for n in names])}
