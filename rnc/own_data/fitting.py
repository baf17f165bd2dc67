"""From a user's file to a model's folder, telling what is chosen and how well it does."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from rnc.datasets.table.scratch import scratch_store
from rnc.datasets.table.settings import Roles
from rnc.datasets.table.stores import file_to_store
from rnc.device import choose_device
from rnc.encoders.settings import TIMM
from rnc.errors import UserError
from rnc.evaluation.calibration import calibrate
from rnc.model import Model
from rnc.own_data.destination import BASELINE, PLOT, SUMMARY, Destination
from rnc.own_data.held_out import describe
from rnc.own_data.predictor import Predictor
from rnc.recipes.base import choose, train
from rnc.recipes.settings import Request
from rnc.report.figures.predictions import predicted_against_true
from rnc.settings import module_names
from rnc.store import Store
from rnc.subset import Subset


def fit_file(
    data: Path, roles: Roles, wishes: Mapping[str, Any], destination: Destination, *, compare: bool
) -> None:
    """`wishes` are a recipe's. Whatever can be refused is refused before training."""
    _check(request := Request.parse(wishes), roles)
    # Otherwise large views would be enlarged from shrunken images.
    roles = roles.model_copy(update={"stored_size": max(roles.stored_size, request.size or 0)})
    store, read = scratch_store(lambda path: file_to_store(data, roles, path))
    print(*(account := read.lines()), sep="\n", flush=True)
    test = Subset(store, store.indices("test"))
    if compare and not len(test):
        raise UserError("--compare needs held-out rows, and there are none.")

    if store.info.modality == "image" and "encoder" not in wishes:
        print("For photographs, try --encoder resnet18, which downloads pretrained weights to start from.")

    model, predictions = _fit(store, test, "RnC", wishes, account)
    outcome = _save(destination, account, test, model, predictions)
    if compare:
        # The first model is saved already, in case this one is interrupted.
        baseline = _fit(store, test, "L1", {**wishes, "objective": "l1"}, account)
        outcome = _save(destination, account, test, model, predictions, *baseline)
    print("", *outcome, f"The model is in {destination.name}.", sep="\n")
    if len(test):
        print(f"Predicted against true: {destination.name / PLOT}")


def _check(request: Request, roles: Roles) -> None:
    """Before the files are read, which may take many minutes."""
    if roles.input and request.encoder and request.encoder not in module_names("rnc.encoders"):
        from rnc.encoders._timm import configuration  # Slow to import.

        configuration(request.encoder.removeprefix(TIMM))


def _fit(
    store: Store, test: Subset, title: str, wishes: Mapping[str, Any], account: list[str]
) -> tuple[Model, np.ndarray | None]:
    """A calibrated model and its held-out predictions. What is chosen is printed, and added to `account`."""

    def say(line: str) -> None:
        account.append(line)
        print(line, flush=True)

    chosen, device = choose(store, **wishes), choose_device()
    say(f"{title}, on the {'GPU' if device.type == 'cuda' else 'CPU'}: {chosen.description}")
    model, head = train(chosen, store, device=device, title=title)
    axes = zip(store.info.label_names, model.spec.labels.axes, strict=True)
    bins = (f"{name}, {a.bins.count} from {a.bins.first:.6g} to {a.bins.last:.6g}" for name, a in axes)
    say(f"{title} kept {chosen.kept(model.spec.views, head)}. Bins: {'; '.join(bins)}.")
    return model, calibrate(model, test)[head] if len(test) else None


def _save(
    destination: Destination,
    account: list[str],
    test: Subset,
    model: Model,
    predictions: np.ndarray | None,
    baseline: Model | None = None,
    baseline_predictions: np.ndarray | None = None,
) -> list[str]:
    """Write the whole folder, and return the outcome in words."""
    predictor, outcome = Predictor(model), list[str]()
    with destination.draft() as folder:
        model.save(folder)
        if baseline:
            baseline.save(folder / BASELINE)
        if predictions is not None:
            outcome += describe(test, predictions, predictor.radii, baseline_predictions)
            names, labels = test.store.info.label_names, test.scored(test.labels)
            (folder / PLOT).write_bytes(
                predicted_against_true(names, labels, predictions, predictor.radii).png
            )
        outcome += filter(None, [predictor.why_no_interval()])
        (folder / SUMMARY).write_text("\n".join([*account, "", *outcome, ""]), encoding="utf-8")
    return outcome
