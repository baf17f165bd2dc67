"""All data in this folder's tests is generated."""

import numpy as np
import pandas as pd
import pytest

from rnc.datasets.table.settings import Roles
from rnc.datasets.table.stores import file_to_store
from rnc.store import Store


@pytest.fixture
def houses():
    random, count = np.random.default_rng(0), 60
    return pd.DataFrame(
        {
            "area": random.uniform(20, 2000, count).round(2),
            "city": random.choice(["Zürich", "São Paulo", "New York"], count),
            "price": random.uniform(1e3, 1e6, count).round(1),
        }
    )


@pytest.fixture
def read(tmp_path):
    """From a DataFrame, text or bytes to its store and account."""
    stores = iter(range(100))

    def read(content, target="price", **roles):
        text = content.to_csv(index=False) if isinstance(content, pd.DataFrame) else content
        (path := tmp_path / "data.csv").write_bytes(text.encode() if isinstance(text, str) else text)
        account = file_to_store(path, Roles(target=target, **roles), out := tmp_path / f"{next(stores)}.h5")
        return Store(out), account

    return read
