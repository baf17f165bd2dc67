import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def sample_data():
    folder = os.environ.get("RNC_SAMPLE_DATA")
    if not folder:
        pytest.skip("needs real sample data: set RNC_SAMPLE_DATA to its folder")
    return Path(folder).resolve()
