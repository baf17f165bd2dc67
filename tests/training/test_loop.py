import copy

import numpy as np
import pytest
import torch
from torch import nn

from rnc.training.frozen import FeatureBatches
from rnc.training.loop import train_epochs
from rnc.training.settings import Recipe


class LeastSquares(nn.Linear):
    def forward(self, inputs, labels):
        return {"loss": (super().forward(inputs) - labels).square().mean()}

    def after_step(self, progress):
        self.progress = progress

    def after_epoch(self):
        pass


def test_the_loop_equals_torchs_sgd_with_cosine_annealing():
    torch.manual_seed(0)
    batches = FeatureBatches(torch.randn(2, 50, 4), np.random.default_rng(0).normal(size=(50, 1)), 16, seed=0)
    ours = LeastSquares(4, 1)
    plain, expected = copy.deepcopy(ours), []
    optimiser = torch.optim.SGD(plain.parameters(), lr=0.05, momentum=0.9, weight_decay=0.01)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, T_max=5, eta_min=0.005)
    for epoch in range(5):
        losses = []
        for batch in batches.epoch(epoch):
            optimiser.zero_grad()
            (loss := plain(batch.inputs, batch.labels)["loss"]).backward()
            optimiser.step()
            losses.append(loss.item())
        schedule.step()
        expected.append(np.mean(losses))

    recipe = Recipe(epochs=5, batch_size=16, final_share=0.1, weight_decay=0.01)
    assert [values["loss"] for values in train_epochs(ours, batches, recipe, 0.05, "")] == pytest.approx(
        expected
    )
    torch.testing.assert_close(ours.state_dict(), plain.state_dict())
    assert ours.progress == 1


def least_squares():
    torch.manual_seed(0)
    batches = FeatureBatches(torch.randn(2, 50, 4), np.random.default_rng(0).normal(size=(50, 1)), 16, seed=0)
    return LeastSquares(4, 1), batches


def test_the_loop_equals_torchs_adamw_with_a_warm_up():
    ours, batches = least_squares()
    plain = copy.deepcopy(ours)
    optimiser = torch.optim.AdamW(plain.parameters(), lr=0.05, weight_decay=0.3)
    middles = np.arange(0.5, 16) / 15
    shares = np.minimum(middles / 0.4, 1) * np.cos(middles * np.pi / 2) ** 2
    schedule = torch.optim.lr_scheduler.LambdaLR(optimiser, shares.item)
    for batch in (batch for epoch in range(5) for batch in batches.epoch(epoch)):
        optimiser.zero_grad()
        plain(batch.inputs, batch.labels)["loss"].backward()
        optimiser.step()
        schedule.step()

    recipe = Recipe(epochs=5, batch_size=16, optimiser="adamw", weight_decay=0.3, warmup=0.4, final_share=0)
    list(train_epochs(ours, batches, recipe, 0.05, ""))
    torch.testing.assert_close(ours.state_dict(), plain.state_dict())


def test_a_resumed_adamw_run_ends_with_the_same_weights():
    recipe = Recipe(epochs=5, batch_size=16, optimiser="adamw", warmup=0.4)
    (unbroken, batches), (broken, _), memory = least_squares(), least_squares(), {}
    list(train_epochs(unbroken, batches, recipe, 0.05, ""))
    next(train_epochs(broken, batches, recipe, 0.05, "", memory=memory))
    list(train_epochs(broken, batches, recipe, 0.05, "", memory=copy.deepcopy(memory), epochs_done=1))
    torch.testing.assert_close(broken.state_dict(), unbroken.state_dict(), rtol=0, atol=0)
