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
