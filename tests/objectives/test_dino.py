import pytest
import torch
from torch.nn.utils import parameters_to_vector

from rnc.objectives.dino import local_crops, teacher_momentum
from tests.objectives.building import objective_for, signals


@pytest.mark.parametrize(
    ("sides", "expected"), [((224, 224), (96, 96)), ((16, 28), (7, 12)), ((1000,), (184,))]
)
def test_local_crops_are_windows_of_the_sample_s_own_views(sides, expected):
    torch.manual_seed(0)
    views = torch.arange(torch.Size((3, 2, 2, *sides)).numel()).view(3, 2, 2, *sides)
    crops, corners = local_crops(views), set()
    assert crops.shape == (3, 6, 2, *expected)
    for sample in range(3):
        for number, crop in enumerate(crops[sample]):
            view = views[sample, number % 2]
            corner = (view[0] == crop.min()).nonzero()[0].tolist()
            assert crop.equal(view[:, *(slice(c, c + n) for c, n in zip(corner, expected, strict=True))])
            corners.add(tuple(corner))
    assert len(corners) > 12


def test_a_long_run_has_the_authors_momentum():
    assert [teacher_momentum(20_000, s / 20_000) for s in (1, 10_000, 20_000)] == pytest.approx(
        [0.996, 0.998, 1]
    )


@pytest.mark.parametrize("steps", [200, 1000, 5000])
def test_the_teacher_mostly_forgets_its_random_start_in_a_run_of_any_length(steps):
    momenta = torch.tensor([teacher_momentum(steps, s / steps) for s in range(1, steps + 1)])
    assert momenta.min() >= 0.98
    assert momenta.prod() < 0.15


def test_the_teacher_averages_the_student_and_ends_as_the_model():
    objective = objective_for([0, 1], name="dino")
    student, teacher = objective.model.encoder, objective.teacher_encoder
    start = parameters_to_vector(teacher.parameters())
    objective(signals(4, views=4), None)
    for weight in student.parameters():
        weight.data += 1
    objective.after_step(1e-6)
    torch.testing.assert_close(parameters_to_vector(teacher.parameters()), start + 0.004)
    objective.after_step(1.0)
    torch.testing.assert_close(parameters_to_vector(student.parameters()), start + 0.004)
    torch.testing.assert_close(student.state_dict(), teacher.state_dict())
    assert all(weight.requires_grad for weight in student.parameters())


def test_the_prototypes_learn_only_after_the_first_epoch():
    objective, learning = objective_for([0, 1], name="dino"), []
    for _ in range(2):
        loss = objective(signals(4, views=4), None)["loss"]
        learning.append(bool(torch.autograd.grad(loss, objective.projection.prototypes)[0].any()))
        objective.after_epoch()
    assert learning == [False, True]
