"""Whether the speed costs accuracy: test errors on the real SkyFinder frames, over three seeds.

    RNC_SAMPLE_DATA=<folder that holds skyfinder/> python -m benchmarks.accuracy

RnC pretrains as in the sample profile, in float32 and in bfloat16, and each encoder gets the paper profile's
heads. The float32 one also gets the official recipe's heads, which see new views in every epoch. Those have
their rate chosen on validation too, and share each epoch's features, which changes only their time.
"""

import math
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
import torch
from torch import Tensor, nn

from benchmarks import official
from benchmarks.frames import profile, real_store, samples_of
from benchmarks.timing import hardware
from rnc.device import choose_device, fast_precision
from rnc.errors import exit_on_user_error
from rnc.heads.base import build_head
from rnc.model import Model
from rnc.store import Split, Store
from rnc.training.encoder import train_encoder
from rnc.training.frozen import fit_heads
from rnc.training.settings import HeadsRun, Run, Task

OFFICIAL_RATES = (0.005, 0.05, 0.5, 5)
Batches = list[tuple[list[Tensor], Tensor]]


@dataclass
class Replayed:
    """In place of a loader: each pass gives the next epoch's batches."""

    epochs: Iterator[Batches]

    def __iter__(self) -> Iterator[tuple[list[Tensor], Tensor]]:
        return iter(next(self.epochs))


def official_errors(model: Model, run: HeadsRun, store: Store) -> dict[str, float]:
    frames, size, recipe, device = samples_of(store), run.task.views.size, run.recipe, model.device

    def encoded(split: Split, epochs: int = 1) -> list[Batches]:
        transform = (official.training_transform if split == "train" else official.evaluation_transform)(size)
        views = official.Views([frames[index] for index in store.indices(split)], transform)
        loader = official.loader(views, recipe.batch_size, device, training=split == "train")
        return [[([model.encode(view)], labels) for (view,), labels in loader] for _ in range(epochs)]

    torch.manual_seed(run.task.seed)
    train, (val,), (test,) = encoded("train", recipe.epochs), encoded("val"), encoded("test")
    features, subset = torch.cat([view for (view,), _ in test]), run.task.selection.subset(store, "test")
    errors = {}
    for name in run.heads:
        best = math.inf
        for rate in OFFICIAL_RATES:
            head = build_head(name, model.encoder.dim, model.spec.labels).to(device)
            curve = official.fit_head(
                head, nn.Identity(), Replayed(iter(train)), val, recipe.epochs, device, rate
            )
            if (val_error := min(curve)) < best:
                predictions = head.predict(head(features)).detach().cpu().double().numpy()
                best, errors[name] = val_error, float(subset.errors(predictions).mean())
    return errors


def errors_of_seed(seed: int, store: Store, device: torch.device) -> Iterator[tuple[str, dict[str, float]]]:
    sample = profile("sample")
    setup = sample.setups["skyfinder"]
    task = Task.parse({"seed": seed, "encoder": setup.encoder, "views": setup.views, "labels": setup.labels})
    heads = HeadsRun(task=task, heads=setup.studies.heads, recipe=profile("paper").heads)
    test = task.selection.subset(store, "test")
    precisions = {"float32": "float32"} | (
        {"bfloat16": "auto"} if fast_precision(device) != torch.float32 else {}
    )
    for side, precision in precisions.items():
        run = Run.parse(
            {"task": task, "objective": {"name": "rnc"}, "recipe": sample.recipe, "precision": precision}
        )
        start = train_encoder(
            run, sample.rates["rnc"], store, start=None, device=device, title=side, curves=lambda *_: None
        ).model
        model, _ = fit_heads(heads, store, start=start, device=device, title=side, curves=lambda *_: None)
        features = model.features(test)
        yield side, {name: float(test.errors(model.predict(features, name)).mean()) for name in heads.heads}
        if side == "float32":
            yield "float32, official heads", official_errors(model, heads, store)


def main() -> None:
    device, rows = choose_device(), {}
    print(hardware(device))
    with exit_on_user_error("the benchmark"), tempfile.TemporaryDirectory() as scratch:
        store = real_store(Path(scratch))
        for seed in profile("sample").seeds:
            for side, errors in errors_of_seed(seed, store, device):
                rows[side, seed] = errors
                print(f"seed {seed}, {side}:", *(f"{n} {e:.3f}" for n, e in errors.items()), flush=True)
    table = pd.DataFrame(rows).T
    table["all"] = table.mean(axis=1)
    print("Test MAE over seeds", table.groupby(level=0).agg(["mean", "std"]).round(2).T, sep="\n")


if __name__ == "__main__":
    main()
