import numpy as np
import pytest
import torch
from scipy.special import softmax

from rnc.losses.dino import DinoLoss


def test_it_is_the_mean_cross_entropy_between_different_crops_against_a_running_centre():
    rng, criterion, centre = np.random.default_rng(0), DinoLoss(7), np.zeros(7)
    for _ in range(3):
        student, teacher = rng.uniform(-1, 1, (4, 5, 7)), rng.uniform(-1, 1, (4, 2, 7))
        expected = [
            -softmax((teacher[i, g] - centre) / 0.04) @ np.log(softmax(student[i, crop] / 0.1))
            for i, g, crop in np.ndindex(4, 2, 5)
            if crop != g
        ]
        ours = criterion(torch.tensor(student).float(), torch.tensor(teacher).float())
        assert ours.item() == pytest.approx(np.mean(expected), rel=1e-5)
        centre = 0.9 * centre + 0.1 * teacher.mean((0, 1))


def test_no_gradient_reaches_the_teacher_and_evaluation_leaves_the_centre():
    student, teacher = (torch.rand(4, 2, 7, requires_grad=True) for _ in range(2))
    criterion = DinoLoss(7).eval()
    criterion(student, teacher).backward()
    assert student.grad.any() and teacher.grad is None
    assert not criterion.centre.any()
