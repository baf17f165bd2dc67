import os
from pathlib import Path

import pytest

os.environ.update(MLFLOW_DISABLE_TELEMETRY="true", MLFLOW_MODEL_CATALOG_URI="", DVC_NO_ANALYTICS="1")
# Tests must never write to the developer's own server.
os.environ.pop("MLFLOW_TRACKING_URI", None)


@pytest.fixture(scope="session")
def sample_data():
    folder = os.environ.get("RNC_SAMPLE_DATA")
    if not folder:
        pytest.skip("needs real sample data: set RNC_SAMPLE_DATA to its folder")
    return Path(folder).resolve()
