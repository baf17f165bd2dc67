"""The default recipe for images beside the paper's, as the sample profile scales that down.

    RNC_SAMPLE_DATA=<folder that holds skyfinder/> python -m benchmarks.recipes_images

Each run has one CPU thread. Its time covers decoding, training, validation and the heads. Runs are written
to build/recipes/ as they end, and the table shows all that are there.
"""

import argparse
import json
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import torch
from joblib import Parallel, delayed

from benchmarks.frames import ROOT, profile, real_store
from benchmarks.image_tasks import TASKS, task_store
from benchmarks.timing import CPU, hardware
from rnc.device import choose_device
from rnc.errors import exit_on_user_error
from rnc.evaluation.units import unit_groups
from rnc.recipes._fitting import OBJECTIVES
from rnc.recipes.base import choose, train
from rnc.recipes.settings import Chosen
from rnc.report.intervals import interval, over_groups, over_seeds
from rnc.store import Store
from rnc.subset import Selection
from rnc.training.settings import Run, Task

RESULTS = ROOT / "build/recipes"
# The wishes of each variant, and its share of the default's epochs.
_VARIANTS: dict[str, tuple[dict[str, Any], float]] = {
    "": ({}, 1),
    "_half": ({}, 0.5),
    "_pretrained": ({"encoder": "resnet18", "size": 64}, 1),
}
ARMS = ["paper", *(f"{loss}_plus{variant}" for variant in _VARIANTS for loss in OBJECTIVES)]


def recipe(arm: str, store: Store, seed: int) -> Chosen:
    if arm == "paper":
        sample = profile("sample")
        setup = sample.setups["skyfinder"]
        task = Task(seed=seed, encoder=setup.encoder, views=setup.views, labels=setup.labels)
        run = Run(task=task, objective=OBJECTIVES["rnc"], recipe=sample.recipe, checks=1)
        return Chosen(
            run=run, rate=sample.rates["rnc"], heads=("l1",), head_recipe=sample.heads, description=arm
        )
    loss, _, variant = arm.partition("_plus")
    wishes, share = _VARIANTS[variant]
    wishes = wishes | {"objective": loss, "seed": seed, "budget": "cpu"}
    return choose(store, **wishes, epochs=int(share * choose(store, **wishes).run.recipe.epochs))


def measure(path: Path, task: str, arm: str, seed: int) -> dict[str, Any]:
    choose_device()  # For its tuning of the process.
    torch.set_num_threads(1)
    store = Store(path)
    chosen, test = recipe(arm, store, seed), Selection().subset(store, "test")
    _warm_up(chosen, path)
    began = time.process_time()
    model, head = train(chosen, store, device=CPU, title=f"{task} {arm} seed {seed}")
    seconds = time.process_time() - began
    return {
        "task": task,
        "arm": arm,
        "seed": seed,
        "seconds": seconds,
        "recipe": chosen.description,
        "kept": chosen.kept(model.spec.views, head),
        "hardware": hardware(CPU),
        "errors": test.errors(model.predict(model.features(test), head)).tolist(),
        "groups": unit_groups(test).tolist(),
    }


def _warm_up(chosen: Chosen, path: Path) -> None:
    """Compiling and downloading happen once, and belong to no recipe."""
    task = chosen.run.task.model_copy(update={"selection": Selection(train_size=8)})
    one_epoch = chosen.run.recipe.model_copy(update={"epochs": 1})
    run = chosen.run.model_copy(update={"task": task, "recipe": one_epoch, "may_collapse": True})
    train(chosen.model_copy(update={"run": run, "views": {}}), Store(path), device=CPU, title="warming up")


def table(runs: list[dict[str, Any]]) -> Iterator[str]:
    """As Markdown. Differences are paired, with a 95% interval over the seeds and the test set's groups."""
    found: dict[tuple[str, str], dict[int, dict[str, Any]]] = defaultdict(dict)
    for run in sorted(runs, key=lambda run: (run["task"], ARMS.index(run["arm"]))):
        found[run["task"], run["arm"]][run["seed"]] = run
    yield "| Task | Recipe | Seeds | Seconds | Test MAE | Less the paper's | Less L1's |\n" + "|---" * 7 + "|"
    for (task, arm), own in found.items():
        means = [np.mean(run["errors"]) for run in own.values()]
        error = f"{np.mean(means):.2f}" + (f" ± {np.std(means, ddof=1):.2f}" if len(own) > 1 else "")
        seconds = np.mean([run["seconds"] for run in own.values()])
        rivals = [
            {} if rival == arm else found.get((task, rival), {})
            for rival in ("paper", arm.replace("rnc", "l1"))
        ]
        changes = " | ".join(_change(own, rival) for rival in rivals)
        yield f"| {task} | {arm} | {len(own)} | {seconds:.0f} | {error} | {changes} |"


def _change(own: dict[int, dict[str, Any]], rival: dict[int, dict[str, Any]]) -> str:
    if not (seeds := sorted(own.keys() & rival.keys())):
        return ""
    ours, theirs = (np.array([side[seed]["errors"] for seed in seeds]) for side in (own, rival))
    gaps, groups = ours - theirs, np.array(own[seeds[0]]["groups"])
    spreads = over_groups(gaps.mean(0), groups), over_seeds(gaps.mean(1))
    low, high = interval(gaps.mean(), *filter(None, spreads))
    return f"{gaps.mean():+.2f} [{low:+.2f}, {high:+.2f}], {gaps.mean() / theirs.mean():+.0%}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    add = parser.add_argument
    add(
        "--tasks",
        nargs="*",
        choices=["skyfinder", *TASKS],
        default=["skyfinder"],
        help="the others are generated",
    )
    add("--arms", nargs="+", choices=ARMS, default=ARMS[:5], help="default: those that download nothing")
    add("--seeds", nargs="+", type=int, default=[0, 1, 2])
    add("--jobs", type=int, default=1, help="runs side by side")
    asked = parser.parse_args()
    RESULTS.mkdir(parents=True, exist_ok=True)
    with exit_on_user_error("the benchmark"), tempfile.TemporaryDirectory() as scratch:
        paths = {
            task: (task_store(Path(scratch, task), task) if task in TASKS else real_store(Path(scratch))).path
            for task in asked.tasks
        }
        work = (
            delayed(measure)(paths[t], t, arm, seed)
            for t, arm, seed in product(paths, asked.arms, asked.seeds)
        )
        for run in Parallel(asked.jobs, return_as="generator_unordered")(work):
            (RESULTS / "{task}-{arm}-{seed}.json".format(**run)).write_text(json.dumps(run), encoding="utf-8")
            print(
                "{task} {arm}, seed {seed}: {seconds:.0f} s on {hardware}; kept {kept}".format(**run),
                flush=True,
            )
    print(*table([json.loads(path.read_bytes()) for path in RESULTS.glob("*.json")]), sep="\n")


if __name__ == "__main__":
    main()
