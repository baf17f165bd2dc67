"""Choosing a learning rate on validation, in the same way for every method."""

import shutil
import sys
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

import torch

from rnc.checkpoints.checkpoint import Checkpoint
from rnc.checkpoints.identity import conditions
from rnc.distributed.workers import ALONE, Workers
from rnc.model import Model
from rnc.store import Store
from rnc.training.encoder import train_encoder
from rnc.training.frozen import fit_heads
from rnc.training.health import TrainingFailed
from rnc.training.settings import HeadRecipe, HeadsRun, Run, Search


class Trial(NamedTuple):
    rate: float
    # Of the regulariser, if there is one.
    weight: float | None

    def __str__(self) -> str:
        return f"rate {self.rate:g}" + ("" if self.weight is None else f" weight {self.weight:g}")


def search_rates(
    run: Run,
    search: Search,
    heads: HeadRecipe | None,
    store: Store,
    *,
    start: Model | None,
    device: torch.device,
    title: str,
    workers: Workers = ALONE,
    checkpoints: Path | None = None,
) -> tuple[dict[Trial, float], dict[Trial, str]]:
    """The validation error of each shortened `run`, and why the others failed.

    An encoder without a head is judged as it will be reported: by an L1 head, fitted with `heads`.
    Each of the `workers` fits that head by itself, so that none waits for another to finish.
    With `checkpoints`, as for `train_encoder`, an interrupted search goes on within the trial that it was at.
    """
    short = run.model_copy(update={"recipe": run.recipe.model_copy(update={"epochs": search.epochs})})
    trials = list(map(Trial._make, product(search.rates, search.weights or [run.objective.weight])))
    settings = [part and part.model_dump(mode="json") for part in (run, search, heads)]
    checkpoint = Checkpoint(
        checkpoints, [settings, conditions(store, start, device, workers)], workers, device
    )
    unfinished = checkpoints / checkpoint.key if checkpoints else None

    def attempt(trial: Trial) -> float | str:
        quiet: dict[str, Any] = {"device": device, "title": f"{title}, {trial}", "curves": lambda *_: None}
        own: dict[str, Any] = {"start": start, "workers": workers, "checkpoints": unfinished}
        try:
            trained = train_encoder(short.with_weight(trial.weight), trial.rate, store, **own, **quiet)
            if not heads:
                return trained.val_error
            probe = HeadsRun(task=run.task, heads=("l1",), recipe=heads)
            folder = unfinished if workers.leads else None
            return fit_heads(probe, store, start=trained.model, checkpoints=folder, **quiet)[1][
                "l1"
            ].val_error
        except TrainingFailed as failure:
            return str(failure)

    outcomes: list[float | str] = saved[0] if (saved := checkpoint.load()) else []
    if outcomes and workers.leads:
        print(f"{title}: continuing after trial {len(outcomes)} of {len(trials)}", file=sys.stderr)
    for trial in trials[len(outcomes) :]:
        outcomes.append(attempt(trial))
        checkpoint.save(len(outcomes), outcomes, {})
        if unfinished and workers.leads:
            shutil.rmtree(unfinished, ignore_errors=True)

    by_trial = dict(zip(trials, outcomes, strict=True))
    errors = {trial: outcome for trial, outcome in by_trial.items() if not isinstance(outcome, str)}
    failures = {trial: outcome for trial, outcome in by_trial.items() if isinstance(outcome, str)}
    if not errors:
        raise TrainingFailed("\n".join(["No rate of the search trains.", *failures.values()]))
    return errors, failures
