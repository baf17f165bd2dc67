"""Test error and R2: the numbers of every study that only compares predictions."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import torch

from rnc.errors import UserError
from rnc.evaluation.entries import Entry
from rnc.evaluation.findings import Finding, Findings, Key
from rnc.evaluation.models import SavedModel, by_model
from rnc.evaluation.units import unit_groups
from rnc.metrics import error_name, r2
from rnc.store import Store
from rnc.subset import Subset


def score(store: Store, models: Path, entries: Sequence[Entry], device: torch.device) -> Findings:
    """Score each entry on its test samples.

    Raises UserError for a diverged model, and for a zero-shot entry with no seen or no unseen test sample.
    """
    findings = Findings(store.info)
    for entry, test, predictions in _predictions(store, models, entries, device):
        errors, groups = test.errors(predictions), unit_groups(test)
        predictions, labels = test.scored(predictions), test.scored(test.labels)
        for setting, part in _parts(entry, test).items():
            finding = Finding(
                {error_name(store.info): float(errors[part].mean())},
                {"errors": errors[part], "groups": groups[part]},
            )
            if not np.isnan(explained := r2(predictions[part], labels[part])):
                finding.metrics["r2"] = explained
            if entry.study == "heads":
                finding.arrays.update(predictions=predictions, labels=labels)
            findings.by_key[Key(entry.study, entry.method, setting, entry.seed)] = finding
    return findings


def _predictions(
    store: Store, models: Path, entries: Sequence[Entry], device: torch.device
) -> Iterator[tuple[Entry, Subset, np.ndarray]]:
    for entry in entries:
        if entry.model is None:
            train, test = entry.selection.subset(store, "train"), entry.selection.subset(store, "test")
            yield entry, test, np.tile(np.median(train.scored(train.labels), axis=0), (len(test), 1))
    for name, users in by_model([entry for entry in entries if entry.model is not None]).items():
        model = SavedModel(models, name, device)
        tests = [entry.selection.subset(store, "test") for entry in users]
        for entry, test, features in zip(users, tests, model.features(tests), strict=True):
            yield entry, test, model.predict(features, entry.head)


def _parts(entry: Entry, test: Subset) -> dict[str, np.ndarray | slice]:
    """The scored units behind each of the entry's settings."""
    if entry.study != "zero_shot":
        return {entry.setting: slice(None)}
    unseen = test.scored(entry.selection.is_held_out(test.labels)) > 0.5
    if unseen.all() or not unseen.any():
        missing, first = "seen" if unseen.all() else "unseen", test.labels[:, 0]
        raise UserError(
            f"Zero-shot setting {entry.setting!r} leaves {test.store.info.dataset} no {missing} test "
            f"samples: it holds out {entry.selection.held_out}, and test labels run from {first.min():g} "
            f"to {first.max():g}. Change the held-out ranges."
        )
    return {
        f"{entry.setting}:all": slice(None),
        f"{entry.setting}:seen": ~unseen,
        f"{entry.setting}:unseen": unseen,
    }
