import os
from pathlib import Path

import pytest

os.environ.update(MLFLOW_DISABLE_TELEMETRY="true", MLFLOW_MODEL_CATALOG_URI="", DVC_NO_ANALYTICS="1")
# Tests must never write to the developer's own server.
os.environ.pop("MLFLOW_TRACKING_URI", None)


def pytest_collection_modifyitems(items):
    """The longest files go first, so that parallel workers end together."""
    items.sort(key=lambda item: (item.path.name != "test_smoke.py", item.path.parent.name != "pipeline"))


@pytest.fixture(scope="session")
def sample_data():
    folder = os.environ.get("RNC_SAMPLE_DATA")
    if not folder:
        pytest.skip("needs real sample data: set RNC_SAMPLE_DATA to its folder")
    return Path(folder).resolve()
