import numpy as np
import pytest
import torch

from rnc.errors import UserError
from rnc.evaluation.corruption import sweep
from rnc.evaluation.entries import Entry
from rnc.evaluation.scores import score
from rnc.evaluation.signal_corruptions import NAMES
from rnc.subset import Selection
from tests.evaluation.saved import CPU, encoder_inputs, save_model
from tests.stores import image_store, signal_store


def entry(**fields):
    return Entry(**{"study": "corruption", "method": "l1", "seed": 0, "model": "a", **fields})


def by_setting(findings, method="l1"):
    return {key.setting: finding for key, finding in findings.by_key.items() if key.method == method}


@pytest.fixture
def eeg(tmp_path):
    store = signal_store(tmp_path / "store.h5", score_group="recording")
    save_model(tmp_path / "a", store, heads=("l1", "mse"))
    return store


@pytest.mark.slow
def test_images_get_every_type_and_severity(tmp_path):
    store = image_store(tmp_path / "store.h5", n=10)
    model = save_model(tmp_path / "a", store)
    found = by_setting(sweep(store, tmp_path, [entry()], CPU))
    assert len(found) == 1 + 19 * 5 + 5
    assert found["clean"].metrics["mae"] == pytest.approx(
        by_setting(score(store, tmp_path, [entry()], CPU))["default"].metrics["mae"]
    )
    # The strongest loss of contrast keeps 5% of each pixel's distance from the mean.
    test = Selection().subset(store, "test")
    with encoder_inputs() as seen:
        model.features(test)
    ((inputs,),) = seen.values()
    faded = torch.lerp(inputs.mean((2, 3), keepdim=True), inputs, 0.05) - 0.5 / 127.5
    expected = test.errors(model.predict(model.encode(faded), "l1")).mean()
    assert (
        abs(found["contrast:5"].metrics["mae"] - expected)
        < abs(found["clean"].metrics["mae"] - expected) / 10
    )


def test_every_encoder_sees_the_same_inputs_once(tmp_path, eeg):
    save_model(tmp_path / "b", eeg, seed=1)
    entries = [entry(), entry(method="mse", head="mse"), entry(method="other", model="b")]
    with encoder_inputs() as seen:
        findings = sweep(eeg, tmp_path, entries, CPU)
    first, second = map(torch.cat, seen.values())
    assert len(first) == 20 * 21
    assert torch.equal(first, second)
    assert len({by_setting(findings, e.method)["noise:3"].metrics["mae"] for e in entries}) == 3


def test_means_average_the_types_and_carry_the_arrays(tmp_path, eeg):
    found = by_setting(sweep(eeg, tmp_path, [entry()], CPU))
    for severity in range(1, 6):
        mean, types = found[f"mean:{severity}"], [found[f"{name}:{severity}"] for name in NAMES]
        assert mean.metrics["mae"] == pytest.approx(np.mean([finding.metrics["mae"] for finding in types]))
        assert mean.arrays["errors"].shape == mean.arrays["groups"].shape == (10,)
        assert not any(finding.arrays for finding in types)


def test_a_result_depends_on_no_other_entry_or_batch(tmp_path):
    store = signal_store(tmp_path / "store.h5", n=700)
    save_model(tmp_path / "a", store)
    save_model(tmp_path / "b", store, size=64)
    few = entry(method="few", selection=Selection(groups={"recording": ("r4", "r299", "r349")}))
    longer = entry(method="longer", model="b")
    together = sweep(store, tmp_path, [entry(), few, longer], CPU)
    for e in (few, longer):
        for key, finding in sweep(store, tmp_path, [e], CPU).by_key.items():
            assert together.by_key[key].metrics == pytest.approx(finding.metrics, rel=1e-4)


def test_max_samples_keeps_whole_recordings(tmp_path, eeg):
    everything = by_setting(sweep(eeg, tmp_path, [entry()], CPU))["mean:5"].arrays["errors"]
    some = by_setting(sweep(eeg, tmp_path, [entry()], CPU, max_samples=4))["mean:5"].arrays["errors"]
    assert len(some) == 4
    assert abs(some[:, None] - everything).min(1).max() < 1e-4


def test_the_median_has_no_inputs_to_corrupt(tmp_path, eeg):
    with pytest.raises(UserError, match="needs a trained model"):
        sweep(eeg, tmp_path, [entry(model=None)], CPU)
