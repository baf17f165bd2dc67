"""Tensors on torch's meta device hold no values, so whatever would wait for a GPU's fails there."""

import numpy as np
import pytest
import torch

from tests.objectives.building import objective_for


@pytest.mark.slow
@pytest.mark.parametrize("name", ["ranksim", "ordinal_entropy"])
def test_a_step_with_a_regulariser_reads_nothing_from_the_device(name):
    labels = np.arange(8.0)[:, None] // 2
    objective = objective_for(labels, name=name, head="l1").to("meta")
    # Without the encoder, since autocast refuses this device.
    features = torch.empty(8, 1, objective.model.encoder.dim, device="meta", requires_grad=True)
    objective.model.encoder = torch.nn.Identity()
    objective(features, torch.from_numpy(labels))["loss"].backward()
    assert features.grad.is_meta
