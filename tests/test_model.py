import json

import pytest
import torch

from rnc.errors import UserError
from rnc.model import Model
from rnc.subset import Selection
from rnc.training.settings import Task
from rnc.training.start import starting_model
from tests.stores import signal_store
from tests.training.runs import TASK


@pytest.fixture
def folder(tmp_path):
    train = Selection().subset(signal_store(tmp_path / "s.h5", n=20), "train")
    starting_model(Task(**TASK), train, None, torch.device("cpu")).save(tmp_path / "model")
    return tmp_path / "model"


@pytest.mark.parametrize(
    ("change", "message"), [({"format_version": 99}, "format 99. Upgrade"), ({"heads": ["l1"]}, "do not fit")]
)
def test_a_description_that_cannot_be_followed_is_refused(folder, change, message):
    file = folder / "model.json"
    file.write_text(json.dumps(json.loads(file.read_text()) | change))
    with pytest.raises(UserError, match=message):
        Model.load(folder)


def test_truncated_weights_are_refused(folder):
    file = folder / "weights.safetensors"
    file.write_bytes(file.read_bytes()[:-100])
    with pytest.raises(UserError, match="not a readable model"):
        Model.load(folder)
