import numpy as np
import pytest
import torch
from sklearn.neighbors import NearestNeighbors

from rnc.heads.base import build_head
from rnc.heads.neighbours import local_median, nearest
from rnc.heads.settings import LabelSettings
from rnc.heads.space import LabelSpace


def uniform(*shape, seed):
    return torch.rand(*shape, generator=torch.Generator().manual_seed(seed))


def fitted(features, labels, val_features, val_labels, slope=0.0):
    """The head, given a linear layer with this slope along the first feature."""
    head = build_head("neighbours", features.shape[1], LabelSpace.fit(labels.numpy(), LabelSettings()))
    head.requires_grad_(False).linear.weight.zero_()[:, 0] = slope
    head.remember(features, labels, val_features, lambda p: np.abs(p - val_labels.numpy()).mean())
    return head


def error_on_new_samples(truth, features, slope=0.0):
    train, val, test = features
    head = fitted(train, truth(train.double()), val, truth(val.double()), slope)
    return (head.predict(head(test)) - truth(test.double())).abs().mean()


def test_the_nearest_points_are_scikit_learns():
    points, queries = uniform(500, 5, seed=0), uniform(300, 5, seed=1).double()
    expected = NearestNeighbors(n_neighbors=7).fit(points.double()).kneighbors(queries)
    distances, indices = nearest(queries, points, 7)
    np.testing.assert_allclose(distances, expected[0], rtol=1e-6)
    np.testing.assert_array_equal(indices, expected[1])


def test_the_median_is_the_mean_of_the_middle_fifth_of_values_repeated_by_their_weight():
    values = uniform(6, 2, seed=0).double()
    indices, distances = torch.tensor([[4, 0, 2, 5, 1]]), torch.tensor([[1.0, 3, 7, 9, 10]])
    repeated = np.sort(values[indices[0]].numpy().repeat([9, 7, 3, 1, 0], 0), 0)
    np.testing.assert_allclose(local_median(values, distances, indices)[0], repeated[8:12].mean(0), atol=1e-5)


def test_steps_in_the_label_are_predicted_exactly_despite_outliers():
    train, val = uniform(2, 400, 1, seed=0)
    labels = (4 * train).floor().double()
    labels[::20] = 1000
    head = fitted(train, labels, val, (4 * val).floor().double())
    predictions = head.predict(head(torch.tensor([[0.1], [0.4], [0.6], [0.9]])))
    assert predictions.flatten().tolist() == pytest.approx([0, 1, 2, 3], abs=1e-9)


def test_it_finds_neighbours_along_a_direction_that_the_features_hardly_use():
    features = uniform(3, 600, 2, seed=0) * torch.tensor([100, 1]) + 1000
    assert error_on_new_samples(lambda x: (6 * x[:, 1:]).sin(), features) < 0.1


def test_the_linear_layer_carries_labels_beyond_the_remembered_range():
    train, val, test = uniform(3, 300, 2, seed=0)
    features = train, val, test + torch.tensor([0.3, 0])
    # Without the slope, the error is about 5.
    assert error_on_new_samples(lambda x: 100 * x[:, :1] + x[:, 1:], features, slope=100) < 0.1


def test_nothing_is_remembered_where_the_linear_layer_alone_does_better():
    train, val = uniform(2, 100, 1, seed=0)
    noise = uniform(100, 1, seed=1).double() - 0.5
    labels = 3 * train + noise
    head = fitted(train, labels, val, 3 * val + labels.mean(), slope=3)
    assert not len(head.points)
    torch.testing.assert_close(head.predict(head(val)).float(), head.linear(val))


@pytest.mark.parametrize("samples", [1, 2, 300])
def test_identical_features_give_a_label_within_the_range(samples):
    labels = uniform(samples, 2, seed=0).double()
    head = fitted(torch.ones(samples, 200), labels, torch.ones(3, 200), labels[:1].expand(3, 2))
    predictions = head.predict(head(torch.tensor([[1.0], [5]]).expand(2, 200)))
    assert ((labels.amin(0) - 1e-6 <= predictions) & (predictions <= labels.amax(0) + 1e-6)).all()
