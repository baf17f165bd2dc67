import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import HistGradientBoostingRegressor

from benchmarks.recipes_tables import duplicate_groups, measure, splits_of, summarise


@pytest.fixture
def table():
    rng = np.random.default_rng(0)
    distinct = pd.DataFrame(rng.normal(size=(100, 2)).astype(np.float32), columns=["a", "b"])
    table = pd.concat([distinct, distinct[:30]], ignore_index=True)
    return table.assign(y=table.a + rng.normal(0, 0.1, 130))


def test_duplicates_stay_together_and_each_row_is_tested_once_or_always_validates(table):
    splits = np.array([splits_of(duplicate_groups(table), split) for split in range(5)])
    assert (splits[:, :30] == splits[:, 100:]).all()
    assert (((splits == "test").sum(0) == 1) ^ (splits == "val").all(0)).all()


@pytest.mark.slow
def test_boosting_is_scikit_learns_default_on_every_row_that_is_not_tested(table):
    tested = splits_of(duplicate_groups(table), 1) == "test"
    rows, labels = table[["a", "b"]], table.y
    model = HistGradientBoostingRegressor().fit(rows[~tested], labels[~tested])
    expected = np.abs(model.predict(rows[tested]) - labels[tested]).mean()

    summary = summarise([measure(table, 1, epochs=2)])
    boosting = summary.loc["Boosting"]
    assert boosting.mae == pytest.approx(expected, rel=1e-4)
    assert boosting.low < boosting.difference == pytest.approx(summary.mae["RnC"] - boosting.mae)
