from itertools import combinations

import numpy as np
import pytest
from scipy import stats
from scipy.spatial.distance import pdist, squareform

from rnc.errors import UserError
from rnc.evaluation.ordinality import ordinality, similarity_matrix
from rnc.evaluation.pair_ranks import resampled_means, resamples
from rnc.subset import Subset
from tests.stores import signal_store


def everything(tmp_path, n=60, **fields):
    return Subset(signal_store(tmp_path / "store.h5", n, **fields), np.arange(n))


def noisy(labels, noise, seed=0):
    return np.hstack([labels, labels]) + np.random.default_rng(seed).normal(0, noise, (len(labels), 2))


def resampled_pairs(groups, counts):
    """The sample numbers of each pair in one resample, listed one by one."""
    copies = [(i, g, c) for i, g in enumerate(groups) for c in range(int(counts[g]))]
    return np.array([(i, j) for (i, g, c), (j, h, d) in combinations(copies, 2) if g != h or c == d]).T


def test_correlations_agree_with_scipy_on_exact_label_gaps(tmp_path):
    test = everything(tmp_path)
    features, tenths = noisy(test.labels, 5), (test.labels[:, 0] * 10).round().astype(int)
    pairs = list(combinations(range(60), 2))
    similarity = [-np.linalg.norm(features[i] - features[j]) for i, j in pairs]
    closeness = [-abs(tenths[i] - tenths[j]) for i, j in pairs]
    assert ordinality(features, test).metrics == pytest.approx(
        {
            "spearman": stats.spearmanr(similarity, closeness)[0],
            "kendall": stats.kendalltau(similarity, closeness)[0],
        }
    )


def test_gaze_is_ordered_by_angle(tmp_path):
    test = everything(tmp_path, labels=2, label_distance="angular")
    pitch, yaw = np.radians(test.labels).T
    on_sphere = np.column_stack([np.cos(pitch) * np.cos(yaw), np.cos(pitch) * np.sin(yaw), np.sin(pitch)])
    assert ordinality(on_sphere, test).metrics["kendall"] == pytest.approx(1)
    assert ordinality(test.labels, test).metrics["kendall"] < 0.99


def test_random_and_collapsed_features_have_no_order(tmp_path):
    test = everything(tmp_path, 200)
    assert abs(ordinality(noisy(0 * test.labels, 1), test).metrics["spearman"]) < 0.1
    assert ordinality(np.ones((200, 4)), test).metrics == {"spearman": 0, "kendall": 0}


def test_resampled_means_equal_those_of_the_listed_pairs():
    rng = np.random.default_rng(0)
    groups, counts = rng.permutation(np.arange(20) % 7), resamples(7)[:5]
    values = pdist(rng.normal(size=(20, 1)))
    expected = [squareform(values)[*resampled_pairs(groups, c)].mean() for c in counts]
    assert resampled_means(values, groups, counts) == pytest.approx(expected)


def test_draws_follow_a_bootstrap_that_ranks_afresh(tmp_path):
    test = everything(tmp_path, 80, dependent_group="recording")
    features, groups = noisy(test.labels, 6), np.unique(test.group("recording"), return_inverse=True)[1]
    exact = [
        stats.spearmanr(
            np.linalg.norm(features[i] - features[j], axis=1), abs(test.labels[i] - test.labels[j])
        )[0]
        for i, j in (resampled_pairs(groups, counts) for counts in resamples(40)[:100])
    ]
    draws = ordinality(features, test).arrays["spearman_draws"][:100]
    assert draws.std() == pytest.approx(np.std(exact), rel=0.1)
    assert abs(draws - exact).mean() < np.std(exact) / 5


def test_a_tiny_test_set_gives_finite_draws_or_a_message(tmp_path):
    test = everything(tmp_path, 3)
    assert np.isfinite(ordinality(noisy(test.labels, 1), test).arrays["spearman_draws"]).all()
    with pytest.raises(UserError, match="larger test set"):
        ordinality(np.eye(2), Subset(test.store, np.arange(2)))


def test_the_matrix_spans_the_labels_in_order():
    labels = np.random.default_rng(0).permutation(511)[:, None].astype(float)
    matrix = similarity_matrix(labels, labels)
    assert matrix[np.triu_indices(256, 1)] == pytest.approx(-pdist(np.arange(0, 511, 2)[:, None]))
