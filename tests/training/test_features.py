import tempfile

import psutil
import pytest
import torch

from rnc.errors import UserError
from rnc.training import features
from rnc.training.frozen import fit_heads
from tests.training.runs import QUIET, heads_run, no_curves


@pytest.fixture
def spill(monkeypatch, tmp_path):
    """Call it to send all features to a file in `tmp_path`."""
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    return lambda: monkeypatch.setattr(features, "MOST_BYTES_IN_MEMORY", 0)


def test_heads_are_the_same_from_features_in_a_file(store, spill):
    in_memory, choices = fit_heads(heads_run("l1", "corn"), store, curves=no_curves, **QUIET)
    spill()
    mapped, mapped_choices = fit_heads(heads_run("l1", "corn"), store, curves=no_curves, **QUIET)
    assert mapped_choices == choices
    torch.testing.assert_close(mapped.state_dict(), in_memory.state_dict(), rtol=0, atol=0)


@pytest.mark.skipif(not psutil.LINUX, reason="reads the process's memory maps")
def test_large_features_map_a_nameless_file_for_as_long_as_they_live(spill, tmp_path):
    def maps():
        return [region for region in psutil.Process().memory_maps() if str(tmp_path) in region.path]

    spill()
    rows = torch.randn(30, 4)
    held = features.collect(rows.split(7), (3, 10, 4), torch.device("cpu"))
    assert torch.equal(held.mul_(2), 2 * rows.view(3, 10, 4))
    assert [region.anonymous for region in maps()] == [0]
    assert not list(tmp_path.iterdir())
    del held
    assert not maps()


def test_a_folder_that_cannot_take_the_features_is_named(spill, tmp_path):
    spill()
    tmp_path.rmdir()
    with pytest.raises(UserError, match="Set TMPDIR"):
        features.collect([torch.zeros(2, 4)], (1, 2, 4), torch.device("cpu"))
