"""Small runs for the tests of training."""

import torch

from rnc.training.settings import HeadsRun, Run

QUIET = {"start": None, "device": torch.device("cpu"), "title": "test"}
TASK = {"seed": 0, "encoder": "small_cnn1d", "views": {"size": 96}, "labels": {"bin_width": 2}}


def run(epochs=10, **objective):
    recipe = {"epochs": epochs, "batch_size": 32}
    return Run(task=TASK, objective=objective, recipe=recipe, precision="float32")


def heads_run(*heads, rates=(0.001, 0.01, 0.1, 1)):
    recipe = {"epochs": 20, "batch_size": 32, "views": 2, "rates": rates, "weight_decay": 0}
    return HeadsRun(task=TASK, heads=heads, recipe=recipe)


def no_curves(values, step):
    pass


def error_of(model, head, subset):
    return subset.errors(model.predict(model.features(subset), head)).mean()
