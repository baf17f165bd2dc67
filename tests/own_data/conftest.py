from types import SimpleNamespace

import pytest

from tests.own_data.files import houses, rnc, saved


@pytest.fixture(scope="session")
def fitted(tmp_path_factory):
    """A model of generated houses, with its baseline. The last 1,000 rows are held out."""
    folder = tmp_path_factory.mktemp("fitted")
    rows = houses(1500).assign(split=["train"] * 400 + ["val"] * 100 + ["test"] * 1000)
    data, model = saved(rows, folder / "houses.csv"), folder / "model"
    printed = rnc("fit", data, "--target", "price", "--out", model, "--epochs", 15, "--compare")
    return SimpleNamespace(rows=rows, data=data, model=model, printed=printed)
