"""What one process and each of several workers compute alike. As a program, it saves a worker's results."""

import sys
from pathlib import Path
from unittest.mock import patch

import torch
from timm.layers import BatchNormAct2d

from rnc.distributed.batch_norm import normalise_globally
from rnc.distributed.workers import launched_workers
from rnc.losses.rnc import blocks
from rnc.settings import module_names, named_module
from rnc.store import Store
from rnc.training.encoder import assemble
from rnc.training.loop import train_epochs
from rnc.training.settings import Run

# Odd, so that the shares differ in size.
BATCH = 11
OBJECTIVES = {
    name: {"name": name} | ({"head": "l1"} if named_module("rnc.objectives", name).build.needs_head else {})
    for name in module_names("rnc.objectives")
}
OBJECTIVES |= {head: {"name": "supervised", "head": head} for head in module_names("rnc.heads")}
OBJECTIVES |= {
    "rnc-beside-a-head": {"name": "rnc", "head": "corn", "weight": 0.5},
    "rnc-projected": {"name": "rnc", "projection": 8, "similarity": "cosine", "positives": 0.3},
    "rnc-l1": {"name": "rnc", "similarity": "l1"},
}
CASES = [("signals", name) for name in OBJECTIVES] + [("images", "rnc"), ("images", "dino")]


def assembled(folder, data, name, workers, precision=torch.float32):
    encoder, size = ("small_cnn", 24) if data == "images" else ("small_cnn1d", 96)
    task = {"seed": 0, "encoder": encoder, "views": {"size": size}, "labels": {"bin_width": 8}}
    recipe = {"epochs": 2, "batch_size": BATCH}
    run = Run(task=task, objective=OBJECTIVES[name], recipe=recipe, precision="float32")
    objective, batches = assemble(run, Store(folder / f"{data}.h5"), None, torch.device("cpu"), workers)
    objective.model.encoder.precision = precision
    return objective, batches, run.recipe


def first_step(objective, batches, workers):
    weights = {name: weight for name, weight in objective.named_parameters() if weight.requires_grad}
    batch = next(batches.epoch(0))
    with patch.object(blocks, "scan", wraps=blocks.scan) as scan:
        values, gradients = workers.step(objective, list(weights.values()))(batch.inputs, batch.labels)
    return {
        "inputs": batch.inputs,
        "anchors": sum(call.args[0].shape[1] for call in scan.call_args_list),
        "values": {name: value.detach() for name, value in values.items()},
        "gradients": dict(zip(weights, gradients, strict=True)),
    }


def outcome(folder, data, name, workers):
    """The first step, and all that the objective holds after two epochs."""
    step = first_step(*assembled(folder, data, name, workers)[:2], workers)
    objective, batches, recipe = assembled(folder, data, name, workers)
    curve = list(train_epochs(objective, batches, recipe, 1e-4, "", workers))
    return step | {"curve": curve, "state": objective.state_dict()}


def in_bfloat16(folder, workers):
    objective, batches, _ = assembled(folder, "images", "rnc", workers, torch.bfloat16)
    types = []
    for stage in objective.model.encoder.network:
        stage.register_forward_hook(lambda module, inputs, maps: types.append(str(maps.dtype)))
    return first_step(objective, batches, workers) | {"types": types}


def timm_norm(workers):
    torch.manual_seed(0)
    layer, maps = BatchNormAct2d(3), torch.randn(BATCH, 3, 2, 2)
    normalise_globally(layer, workers)
    return layer(maps.tensor_split(workers.count)[workers.rank]).detach()


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    with launched_workers() as workers:
        results = {case: outcome(folder, *case, workers) for case in CASES}
        results |= {"bfloat16": in_bfloat16(folder, workers), "timm": timm_norm(workers)}
        torch.save(results, folder / f"{workers.rank}.pt")
