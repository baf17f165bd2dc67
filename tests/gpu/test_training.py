"""Training on a GPU, on generated stores."""

import pytest
import torch

from rnc.device import choose_device
from rnc.model import Model
from rnc.settings import module_names
from rnc.subset import Selection
from rnc.training.encoder import assemble, train_encoder
from rnc.training.frozen import fit_heads
from rnc.training.optimisers import build_optimiser
from rnc.training.settings import HeadsRun, Run
from tests.objectives.test_every_objective import WITH_HEAD
from tests.stores import image_store, signal_store
from tests.training.runs import error_of, heads_run, no_curves

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
every_objective = pytest.mark.parametrize("name", module_names("rnc.objectives"))


@pytest.fixture(scope="module", params=["images", "signals with angles"])
def store(request, tmp_path_factory):
    path = tmp_path_factory.mktemp("store") / "store.h5"
    if request.param == "images":
        return image_store(path, 160)
    return signal_store(path, 160, 2, label_distance="angular")


def run_of(store, name, epochs=2, **objective):
    encoder, size = ("resnet18", 40) if store.info.modality == "image" else ("small_cnn1d", 96)
    return Run(
        task={"seed": 0, "encoder": encoder, "views": {"size": size}, "labels": {"bin_width": 4}},
        objective={"name": name, "head": "l1" if name in WITH_HEAD else None, **objective},
        recipe={"epochs": epochs, "batch_size": 32},
    )


def train(run, store, rate=0.01, **options):
    options = {"start": None, "device": choose_device(), "title": "test", "curves": no_curves} | options
    return train_encoder(run, rate, store, **options).model


def assert_same(first, second):
    torch.testing.assert_close(first.state_dict(), second.state_dict(), rtol=0, atol=0)


@every_objective
def test_a_run_repeats_bit_for_bit(store, name):
    assert_same(*(train(run_of(store, name), store) for _ in range(2)))


@pytest.mark.parametrize("similarity", ["l1", "cosine"])
def test_a_run_with_another_similarity_repeats_bit_for_bit(store, similarity):
    assert_same(*(train(run_of(store, "rnc", similarity=similarity), store) for _ in range(2)))


def test_an_interrupted_run_ends_as_an_unbroken_one(store, tmp_path):
    def interrupt(values, epoch):
        if epoch == 3:
            raise KeyboardInterrupt

    run = run_of(store, "rnc", epochs=4)
    with pytest.raises(KeyboardInterrupt):
        train(run, store, checkpoints=tmp_path, curves=interrupt)
    assert_same(train(run, store, checkpoints=tmp_path), train(run, store))


@every_objective
def test_a_step_never_waits_for_the_gpu(store, name):
    run = run_of(store, name)
    objective, batches = assemble(run, store, None, choose_device())
    weights = [weight for weight in objective.parameters() if weight.requires_grad]
    step, descend = objective.workers.step(objective, weights), build_optimiser(weights, run.recipe, {})
    try:
        for number, batch in enumerate(batches.epoch(0), start=1):
            gradients = step(batch.inputs, batch.labels)[1]
            with torch.no_grad():
                descend(gradients, 0.01)
            objective.after_step(number / 10)
            torch.cuda.set_sync_debug_mode("error")
    finally:
        torch.cuda.set_sync_debug_mode("default")
    assert number == 3


def test_every_head_learns_and_the_model_predicts_the_same_on_a_cpu(store, tmp_path):
    run, val = run_of(store, "rnc", epochs=40), Selection().subset(store, "val")
    names = ("l1", "mse", "huber", "dex", "dldl_v2", "or", "corn")
    heads = HeadsRun(task=run.task, heads=names, recipe=heads_run("l1").recipe)
    start = train(run, store, 0.05)
    model, choices = fit_heads(heads, store, start=start, device=start.device, title="test", curves=no_curves)
    model.save(tmp_path / "model")
    loaded = Model.load(tmp_path / "model")
    for name, choice in choices.items():
        assert choice.val_error < 0.7 * val.errors(val.labels.mean(0) + 0 * val.labels).mean()
        assert error_of(loaded, name, val) == pytest.approx(choice.val_error, rel=0.05)
