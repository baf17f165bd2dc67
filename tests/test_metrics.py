import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import mean_absolute_error, r2_score

from rnc.metrics import group_means, label_gaps, r2
from rnc.store import StoreInfo

PLAIN = StoreInfo(dataset="toy", modality="image", label_names=("a", "b"), unit="u")


def test_mae_and_r2_equal_scikit_learns():
    labels, predictions = np.random.default_rng(0).normal(size=(2, 50, 2)) * [1, 30]
    assert label_gaps(PLAIN, predictions, labels).mean() == pytest.approx(
        mean_absolute_error(labels, predictions)
    )
    assert r2(predictions, labels) == pytest.approx(r2_score(labels, predictions))


@pytest.mark.parametrize(
    ("a", "b", "degrees"),
    [((0, 0), (0, 30), 30), ((-10, 5), (15, 5), 25), ((60, 0), (60, 180), 60), ((0, 0), (1e-7, 0), 1e-7)],
)
def test_angular_error(a, b, degrees):
    gaze = PLAIN.model_copy(update={"label_distance": "angular"})
    assert label_gaps(gaze, np.array([a]), np.array([b]))[0] == pytest.approx(degrees)


def test_group_means_equal_pandas():
    random = np.random.default_rng(0)
    values, groups = random.normal(size=(40, 2)), random.choice(list("abcde"), 40)
    np.testing.assert_allclose(group_means(values, groups), pd.DataFrame(values).groupby(groups).mean())
