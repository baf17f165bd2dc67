import numpy as np
import pytest
import torch
from sklearn.metrics import mean_absolute_error, r2_score

from rnc.errors import UserError
from rnc.evaluation.entries import Entry
from rnc.evaluation.findings import Findings, Key
from rnc.evaluation.scores import score
from rnc.subset import Selection
from tests.evaluation.saved import CPU, encoder_inputs, save_model
from tests.stores import image_store, signal_store


@pytest.fixture
def store(tmp_path):
    return image_store(tmp_path / "store.h5", dependent_group="day")


def entry(**fields):
    return Entry(**{"study": "heads", "method": "l1", "seed": 0, "model": "m", **fields})


def only(findings):
    (finding,) = findings.by_key.values()
    return finding


def predict(model, test, head="l1"):
    return model.predict(model.features(test), head)


def same_partition(a, b):
    return np.array_equal(a[:, None] == a, b[:, None] == b)


def test_each_head_and_selection_agrees_with_scikit_learn_after_one_pass(tmp_path, store):
    model = save_model(tmp_path / "m", store, heads=("l1", "dex"))
    entries = [
        entry(),
        entry(method="dex", head="dex"),
        entry(study="transfer", selection=Selection(groups={"camera": ("c1",)})),
    ]
    with encoder_inputs() as seen:
        findings = score(store, tmp_path, entries, CPU)
    assert [sum(map(len, batches)) for batches in seen.values()] == [20]
    for e in entries:
        test = e.selection.subset(store, "test")
        predictions = predict(model, test, e.head)
        finding = findings.by_key[Key(e.study, e.method, "default", 0)]
        expected = {
            "mae": mean_absolute_error(test.labels, predictions),
            "r2": r2_score(test.labels, predictions),
        }
        assert finding.metrics == pytest.approx(expected, rel=1e-4)
        assert finding.arrays["errors"] == pytest.approx(abs(predictions - test.labels)[:, 0], abs=1e-3)
        assert same_partition(finding.arrays["groups"], test.group("day"))
        assert ("predictions" in finding.arrays) == (e.study == "heads")
    findings.save(tmp_path / "findings.h5")
    assert list(Findings.load(tmp_path / "findings.h5").by_key) == list(findings.by_key)


def test_recordings_are_averaged_before_they_are_scored(tmp_path):
    store = signal_store(tmp_path / "store.h5", score_group="recording", dependent_group="recording")
    test = Selection().subset(store, "test")
    windows, recordings = predict(save_model(tmp_path / "m", store), test), test.group("recording")
    errors = [abs((windows - test.labels)[recordings == r].mean()) for r in sorted(set(recordings))]
    finding = only(score(store, tmp_path, [entry()], CPU))
    assert finding.arrays["errors"] == pytest.approx(errors)
    assert finding.arrays["predictions"].shape == finding.arrays["labels"].shape == (10, 1)
    assert sorted(finding.arrays["groups"]) == list(range(10))


def test_gaze_is_scored_by_angle_and_ungrouped_samples_stand_alone(tmp_path):
    store = image_store(tmp_path / "store.h5", labels=2, label_distance="angular")
    finding = only(score(store, tmp_path, [entry(model=None)], CPU))
    pitch, yaw = np.radians(store.labels[store.indices("test")]).T
    p, y = np.radians(np.median(store.labels[store.indices("train")], axis=0))
    angles = np.arccos(np.sin(p) * np.sin(pitch) + np.cos(p) * np.cos(pitch) * np.cos(y - yaw))
    assert finding.metrics["angular"] == pytest.approx(np.degrees(angles).mean())
    assert list(finding.arrays["groups"]) == list(range(20))


def test_the_median_knows_only_its_selections_training_labels(tmp_path, store):
    train = store.labels[store.indices("train")]
    finding = only(score(store, tmp_path, [entry(model=None, selection=Selection(held_out=((0, 25),)))], CPU))
    assert (finding.arrays["predictions"] == np.median(train[train > 25])).all()


def test_zero_shot_splits_the_test_set_by_the_held_out_ranges(tmp_path, store):
    test = Selection().subset(store, "test")
    errors = abs(predict(save_model(tmp_path / "m", store), test) - test.labels)
    held = (test.labels >= 10) & (test.labels <= 20)
    zero_shot = entry(study="zero_shot", setting="gap", selection=Selection(held_out=((10, 20),)))
    findings = score(store, tmp_path, [zero_shot], CPU)
    assert {key.setting: finding.metrics["mae"] for key, finding in findings.by_key.items()} == pytest.approx(
        {"gap:all": errors.mean(), "gap:seen": errors[~held].mean(), "gap:unseen": errors[held].mean()}
    )


@pytest.mark.parametrize(("held_out", "missing"), [((50, 60), "no unseen"), ((-1, 41), "no seen")])
def test_an_empty_zero_shot_part_is_refused(tmp_path, store, held_out, missing):
    save_model(tmp_path / "m", store)
    zero_shot = entry(study="zero_shot", setting="gap", selection=Selection(held_out=(held_out,)))
    with pytest.raises(UserError, match=f"'gap'.*{missing} test samples"):
        score(store, tmp_path, [zero_shot], CPU)


def test_r2_is_left_out_when_the_labels_do_not_vary(tmp_path, store):
    save_model(tmp_path / "m", store)
    label = store.labels[store.indices("test")[0], 0]
    zero_shot = entry(study="zero_shot", setting="one", selection=Selection(held_out=((label, label),)))
    by_key = score(store, tmp_path, [zero_shot], CPU).by_key
    assert set(by_key["zero_shot", "l1", "one:unseen", 0].metrics) == {"mae"}
    assert set(by_key["zero_shot", "l1", "one:seen", 0].metrics) == {"mae", "r2"}


@pytest.mark.parametrize(
    ("head", "part", "value", "what"),
    [
        ("or", "heads", np.nan, "weights"),
        ("or", "encoder", 1e20, "features"),
        ("l1", "heads", 3e38, "predictions"),
    ],
)
def test_a_diverged_model_is_named(tmp_path, store, head, part, value, what):
    model = save_model(tmp_path / "lost", store, heads=(head,))
    for parameter in getattr(model, part).parameters():
        torch.nn.init.constant_(parameter, value)
    model.save(tmp_path / "lost")
    with pytest.raises(UserError, match=f"lost has non-finite {what}"):
        score(store, tmp_path, [entry(model="lost", head=head)], CPU)


def test_a_missing_head_is_named(tmp_path, store):
    save_model(tmp_path / "m", store)
    with pytest.raises(UserError, match="m has no head 'dex'"):
        score(store, tmp_path, [entry(head="dex")], CPU)
