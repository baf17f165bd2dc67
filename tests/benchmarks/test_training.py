import json

import pytest

from benchmarks import augment, heads, pretraining, training
from benchmarks.frames import profile
from benchmarks.timing import CPU


@pytest.mark.slow
def test_a_miniature_run_writes_each_ratio_the_right_way_up(sample_data, tmp_path, monkeypatch):
    paper = profile("paper")
    short = paper.model_copy(update={"heads": paper.heads.model_copy(update={"epochs": 2, "batch_size": 4})})
    works = (augment.Work(32, 2, batch_size=2, seconds=0),)
    plan = training.Plan((pretraining.Work(64, 2, 2),), heads.Work(16, 4, 2), works)
    monkeypatch.setattr(heads, "profile", lambda _: short)
    monkeypatch.setattr(training, "RESULTS", tmp_path / "build/bench.json")
    monkeypatch.setitem(training.PLANS, "cpu", plan)
    training.run(CPU)

    results = json.loads(training.RESULTS.read_bytes())
    details = results["details"]
    rates, seconds = details["pretrain_64"]["views_per_second"], details["heads"]["seconds"]
    assert results["pretrain_64"] == pytest.approx(rates["ours"] / rates["baseline"])
    assert results["heads"] == pytest.approx(seconds["baseline_scaled"] / seconds["ours"])
    rows = [row["views_per_second"] for row in details["augment"]["rows"]]
    assert results["augment"] == pytest.approx(min(row["ours"] / row["baseline"] for row in rows))
    assert 0 < details["pretrain_64"]["share_outside_encoder"] < 1
