"""Files that the first release wrote open whole, and are left as they are."""

import hashlib
import json
import tarfile
from pathlib import Path

import numpy as np
import pytest

from rnc.evaluation.findings import Findings
from rnc.model import Model
from rnc.report.build import write_report
from rnc.report.settings import Context
from rnc.store import Store
from rnc.subset import Selection


@pytest.fixture(scope="module", params=["image", "signal"])
def folder(request, tmp_path_factory):
    root = tmp_path_factory.mktemp("format_1")
    with tarfile.open(Path(__file__).with_name("format_1.tar.xz")) as archive:
        archive.extractall(root, filter="data")
    before = {file: file.read_bytes() for file in root.rglob("*") if file.is_file()}
    yield root / request.param
    assert before == {file: file.read_bytes() for file in root.rglob("*") if file.is_file()}


@pytest.fixture
def expected(folder):
    return json.loads((folder / "expected.json").read_bytes())


def test_a_store_has_every_sample_and_fact(folder, expected):
    store = Store(folder / "store.h5")
    assert store.info.model_dump(mode="json").items() >= expected["info"].items()
    assert store.digest == expected["digest"]
    assert store.ids.tolist() == expected["ids"]
    assert store.labels.tolist() == expected["labels"]
    assert {split: store.indices(split).tolist() for split in expected["splits"]} == expected["splits"]
    assert {name: store.group(name).tolist() for name in store.group_names} == expected["groups"]
    assert [hashlib.sha256(s).hexdigest() for s in store.read(range(len(store)))] == expected["samples"]


def test_a_model_predicts_the_same_with_every_head(folder, expected):
    model, store = Model.load(folder / "model"), Store(folder / "store.h5")
    assert model.spec.info == store.info
    assert list(model.heads) == list(expected["predictions"])
    features = model.features(Selection().subset(store, "test"))
    for head, predictions in expected["predictions"].items():
        np.testing.assert_allclose(model.predict(features, head), predictions, atol=1e-2, err_msg=head)


def test_findings_have_every_metric_and_array(folder, expected):
    findings = Findings.load(folder / "findings.h5")
    assert findings.info == Store(folder / "store.h5").info
    assert expected["findings"] == [
        [list(key), finding.metrics, {name: array.tolist() for name, array in finding.arrays.items()}]
        for key, finding in findings.by_key.items()
    ]


@pytest.mark.slow
def test_findings_make_a_report(folder, expected, tmp_path):
    write_report([Findings.load(folder / "findings.h5")], tmp_path, Context(profile="old"))
    for (_, method, _, _), metrics, _ in expected["findings"]:
        assert f"heads,toy,{method},default,0,mae,{metrics['mae']}" in (tmp_path / "results.csv").read_text()
