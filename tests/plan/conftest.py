import shutil
from pathlib import Path

import pytest

from stages.graph.activate import activate
from stages.graph.files import PARAMS, checked_layout, load_yaml


@pytest.fixture
def layout_of(tmp_path, monkeypatch):
    """Does `make profile` on a copy of params.yaml, and returns the stages."""
    shutil.copy(Path(__file__).parents[2] / PARAMS, tmp_path)
    monkeypatch.chdir(tmp_path)

    def switch(profile, *overrides):
        activate(profile, overrides)
        return checked_layout(load_yaml(PARAMS))

    return switch
