"""Every objective, trained for a few dozen steps on a tiny generated store."""

import copy
import io
from itertools import chain, count, islice

import numpy as np
import pytest
import torch

from rnc.batches import TrainingBatches
from rnc.settings import module_names
from rnc.subset import Selection
from tests.objectives.building import objective_for
from tests.stores import image_store, signal_store

every_objective = pytest.mark.parametrize("name", module_names("rnc.objectives"))
WITH_HEAD = {"supervised", "lds_fds", "ranksim", "ordinal_entropy"}
STEPS, STEPS_PER_EPOCH = 36, 3


@pytest.fixture(scope="module", params=["images", "signals with angles"])
def subset(request, tmp_path_factory):
    path = tmp_path_factory.mktemp("store") / "store.h5"
    if request.param == "images":
        store = image_store(path, n=80, shape=(20, 24))
    else:
        store = signal_store(path, n=80, labels=2, label_distance="angular")
    return Selection().subset(store, "train")


def start(name, subset, seed=0):
    head = "l1" if name in WITH_HEAD else None
    objective = objective_for(subset.labels, subset.store.info, seed=seed, bin_width=4, name=name, head=head)
    views, cpu = objective.model.spec.views, torch.device("cpu")
    batches = TrainingBatches(subset, views, batch_size=16, views=objective.views, seed=0, device=cpu)
    return objective, chain.from_iterable(map(batches.epoch, count()))


def train(objective, batches, first_step=1, rate=0.05):
    weights, losses = [weight for weight in objective.parameters() if weight.requires_grad], []
    for step, batch in enumerate(batches, first_step):
        torch.manual_seed(step)
        terms = objective(batch.inputs, batch.labels)
        assert all(value.ndim == 0 and value.isfinite() for value in terms.values())
        for weight, gradient in zip(weights, torch.autograd.grad(terms["loss"], weights), strict=True):
            weight.data -= rate * gradient
        objective.after_step(step / STEPS)
        if step % STEPS_PER_EPOCH == 0:
            objective.after_epoch()
        losses.append((terms["loss"] - terms.get("lower_bound", 0)).item())
    return losses


@every_objective
def test_training_lowers_the_loss_and_moves_the_encoder(name, subset):
    objective, batches = start(name, subset)
    before = copy.deepcopy(list(objective.model.encoder.parameters()))
    # DINO's targets drift even when nothing learns, so the yardstick is the same run at a rate of 0.
    batches = list(islice(batches, STEPS))
    idle, losses = train(copy.deepcopy(objective), batches, rate=0), train(objective, batches)
    assert np.mean(losses[-6:]) < 0.95 * np.mean(idle[-6:])
    assert not any(map(torch.equal, before, objective.model.encoder.parameters()))


@every_objective
def test_its_state_dict_resumes_a_run_exactly(name, subset):
    objective, stream = start(name, subset)
    batches, saved = list(islice(stream, 7)), io.BytesIO()
    train(objective, batches[:4])
    torch.save(objective.state_dict(), saved)
    resumed, _ = start(name, subset, seed=1)
    resumed.load_state_dict(torch.load(io.BytesIO(saved.getvalue())))
    assert train(resumed, batches[4:], first_step=5) == train(objective, batches[4:], first_step=5)
    torch.testing.assert_close(resumed.state_dict(), objective.state_dict(), rtol=0, atol=0)
