import numpy as np
import pytest
import torch
from scipy.ndimage import convolve, gaussian_filter1d

from tests.objectives.building import objective_for, signals

# The authors' window, made as they make it.
WINDOW = gaussian_filter1d([0.0, 0, 1, 0, 0], sigma=2)


def lds_fds(labels, **options):
    return objective_for(labels, name="lds_fds", head="l1", **options)


@pytest.mark.parametrize("dimensions", [1, 2])
def test_samples_weigh_the_inverse_of_the_smoothed_root_of_the_histogram(dimensions):
    bins = np.random.default_rng(0).geometric(0.25, (40, dimensions))
    histogram = np.zeros(bins.max(0) + 1)
    np.add.at(histogram, tuple(bins.T), 1)
    window = WINDOW if dimensions == 1 else np.outer(WINDOW, WINDOW)
    weights = 1 / convolve(np.sqrt(histogram), window, mode="constant")[tuple(bins.T)]

    labels, inputs = torch.tensor(bins * 0.5 - 3), signals(40, views=1)
    objective = lds_fds(labels, bin_width=0.5)
    errors = (objective.head(objective.model.encoder(inputs[:, 0])) - labels).abs().mean(1).detach().numpy()
    assert objective(inputs, labels)["loss"].item() == pytest.approx(
        np.average(errors, weights=weights), 1e-5
    )


def test_features_move_from_their_bin_s_running_statistics_to_the_smoothed_ones():
    rng, bins = np.random.default_rng(0), np.array([0, 1, 2, 4, 9])
    objective, cell = lds_fds(bins), torch.arange(5).repeat_interleave(6)
    dim = objective.model.encoder.dim
    spread = np.array([1, 0.02, 2, 30, 1])[:, None, None]
    kernel = np.array([[WINDOW[2 + a - b] if abs(a - b) <= 2 else 0 for a in bins] for b in bins])
    kernel /= kernel.sum(1, keepdims=True)

    running = None
    for _ in range(3):
        features = expected = rng.normal(bins[:, None, None], spread, (5, 6, dim))
        if running is not None:
            (mean, variance), (new_mean, new_variance) = running[:, :, None], (kernel @ running)[:, :, None]
            expected = (features - mean) * np.sqrt(np.clip(new_variance / variance, 0.1, 10)) + new_mean
        batches = zip(torch.tensor(features).float().view(30, dim).split(10), cell.split(10), strict=True)
        ours = torch.cat([objective.smoothing(*batch) for batch in batches])
        np.testing.assert_allclose(ours.view(5, 6, dim), expected, rtol=1e-4, atol=1e-4)

        objective.after_epoch()
        current = np.stack([features.mean(1), features.var(1, ddof=1)])
        running = current if running is None else 0.9 * running + 0.1 * current


def test_features_stay_as_they_are_without_statistics_and_in_evaluation():
    torch.manual_seed(0)
    objective = lds_fds([0, 1, 2, 3, 20])
    features = torch.rand(5, objective.model.encoder.dim)
    objective.smoothing(features, torch.tensor([0, 0, 1, 1, 2]))
    objective.after_epoch()
    # Two samples seen, two, one, none, and none nearby either.
    moved = objective.smoothing(features, torch.arange(5)) != features
    assert moved.any(1).tolist() == [True, True, False, False, False]
    assert objective.eval().smoothing(features, torch.arange(5)).equal(features)
