import subprocess
import sys

import numpy as np
import pytest
import torch
from sklearn.utils import estimator_checks

from rnc import RnCRegressor
from tests.own_data.files import houses, predicted, saved

pytestmark = pytest.mark.slow
COLUMNS = ["area", "rooms", "district"]


@estimator_checks.parametrize_with_checks([RnCRegressor(epochs=2)])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize(
    "check",
    [
        "check_dataframe_column_names_consistency",
        "check_transformer_get_feature_names_out_pandas",
        "check_set_output_transform",
    ],
)
def test_scikit_learns_further_checks(check):
    getattr(estimator_checks, check)("RnCRegressor", RnCRegressor(epochs=1))


@pytest.fixture(scope="module")
def estimator():
    rows = houses(1500).astype({"district": "category", "rooms": "Int64"})
    rows.loc[::20, "district"] = None
    return RnCRegressor(epochs=8, test_share=0.5).fit(rows[COLUMNS], rows.price)


def test_categories_and_empty_cells_are_learned_from_and_intervals_cover(estimator):
    new = houses(3000, seed=1)
    new.loc[::20, "district"] = None
    # Without the district, R2 would be 0.81.
    assert estimator.score(new[COLUMNS], new.price) > 0.93
    assert new.price.between(*estimator.predict_interval(new[COLUMNS])).mean() == pytest.approx(0.9, abs=0.04)


def test_features_that_are_near_have_targets_that_are_near(estimator):
    new = houses(200, seed=1)
    distances = torch.pdist(torch.tensor(estimator.transform(new[COLUMNS])))
    assert np.corrcoef(distances, torch.pdist(torch.tensor(new[["price"]].to_numpy())))[0, 1] > 0.8


@pytest.mark.filterwarnings("ignore:district")
def test_the_command_predicts_the_same_from_the_saved_folder(estimator, tmp_path):
    estimator.save(tmp_path / "model")
    new = houses(30, seed=1).replace("hill", "unseen")
    output = predicted(tmp_path / "model", saved(new, tmp_path / "new.csv"))
    expected = [estimator.predict(new[COLUMNS]), *estimator.predict_interval(new[COLUMNS])]
    np.testing.assert_allclose(output[["prediction", "lower", "upper"]].T, expected, rtol=1e-9)
    with pytest.raises(ValueError, match="overwrite=True"):
        estimator.save(tmp_path / "model")


def test_fitting_is_quiet_and_leaves_the_callers_random_numbers(capfd):
    rows, state = houses(40), torch.get_rng_state()
    estimator = RnCRegressor(epochs=1).fit(rows[COLUMNS].to_numpy(), rows.price, groups=rows.index // 4)
    assert torch.equal(state, torch.get_rng_state()) and capfd.readouterr() == ("", "")
    with pytest.raises(ValueError, match="test_share"):
        estimator.predict_interval(rows[COLUMNS].to_numpy())


def test_what_is_not_used_is_warned_of():
    rows = houses(40).assign(floors=1)
    with pytest.warns(UserWarning, match=r"Not used as features: id \(an id\)\. "):
        estimator = RnCRegressor(epochs=1).fit(X := rows.drop(columns="price"), rows.price)
    with pytest.warns(UserWarning, match="district: categories new to the model"):
        estimator.predict(X.assign(district="moon"))


def test_the_loss_still_imports_nothing_heavy():
    heavy = {"sklearn", "pandas", "pydantic", "h5py", "matplotlib"}
    code = f"import sys; from rnc import *; RnCLoss(); sys.exit(len({heavy} & set(sys.modules)))"
    subprocess.run([sys.executable, "-c", code], check=True)
