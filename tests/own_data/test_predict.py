import csv
import io
import os
import subprocess
import sys
import tarfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from rnc.augment.settings import ViewSettings
from rnc.heads.settings import LabelSettings
from rnc.heads.space import LabelSpace
from rnc.model import Model, ModelSpec
from rnc.store import Store
from rnc.subset import Subset
from tests.own_data.files import contents, houses, photos, predicted, rnc, saved
from tests.stores import image_store

pytestmark = pytest.mark.slow


def load_with_mlflow(folder):
    import mlflow.pyfunc

    return mlflow.pyfunc.load_model(str(folder))


def test_the_interval_covers_nine_in_ten_new_rows(fitted, tmp_path):
    rows = houses(20_000, seed=1)
    output = predicted(fitted.model, saved(rows.drop(columns="price"), tmp_path / "new.csv"))
    assert output.id.tolist() == rows.id.tolist()
    # With 1,000 calibrating rows, the coverage has an SD of 0.01.
    assert rows.price.between(output.lower, output.upper).mean() == pytest.approx(0.9, abs=0.03)


def test_the_radius_is_the_textbook_quantile_of_the_held_out_errors(fitted):
    output = predicted(fitted.model, fitted.data).query("split == 'test'")
    radius = np.sort((output.prediction - output.price).abs())[901 - 1]
    np.testing.assert_allclose(
        [output.upper - output.prediction, output.prediction - output.lower], radius, 1e-4
    )


def test_a_prediction_depends_on_its_own_row_alone(fitted, tmp_path):
    whole, order = predicted(fitted.model, fitted.data).prediction, [700, 3, 3, 1499, 0]
    rows = fitted.rows.loc[order, ["district", "rooms", "area"]].rename(columns=str.upper)
    data = saved(
        rows, tmp_path / "new.csv", sep=";", decimal=",", encoding="utf-8-sig", lineterminator="\r\n"
    )
    np.testing.assert_allclose(predicted(fitted.model, data).prediction, whole[order], rtol=1e-9)


def test_cells_come_back_as_text_that_no_spreadsheet_runs(fitted, tmp_path):
    notes = ["=1+1", "@A1", "-2+3", "-2.50", "-2,50", "007", 'a "b",\nc', "a\r=1", "", "Zoë"]
    rows = houses(len(notes)).assign(**{"=note": notes, "Prediction": "old", "input_Prediction": "older"})
    printed = rnc("predict", fitted.model, saved(rows, tmp_path / "new.csv", quoting=csv.QUOTE_ALL))
    header, *lines = csv.reader(io.StringIO(printed, newline=""))
    assert header[5:] == [
        "'=note",
        "input_input_Prediction",
        "input_Prediction",
        "prediction",
        "lower",
        "upper",
    ]
    assert [line[5] for line in lines] == ["'=1+1", "'@A1", "'-2+3", *notes[3:]]


def test_mlflow_gives_what_the_command_prints(fitted):
    before, rows = contents(fitted.model), fitted.rows[["district", "area", "rooms"]][20:10:-1]
    expected = predicted(fitted.model, fitted.data).loc[rows.index, ["prediction", "lower", "upper"]]
    pd.testing.assert_frame_equal(load_with_mlflow(fitted.model).predict(rows), expected, rtol=1e-9)
    assert contents(fitted.model) == before


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    """Stores and models of the pipeline, as the first release wrote them."""
    root = tmp_path_factory.mktemp("released")
    with tarfile.open(Path(__file__).parents[1] / "formats/format_1.tar.xz") as archive:
        archive.extractall(root, filter="data")
    return root


@pytest.mark.parametrize("kind", ["image", "signal"])
def test_a_pipeline_model_predicts_from_files_what_it_does_from_its_store(released, tmp_path, kind):
    store, model = Store(released / kind / "store.h5"), Model.load(released / kind / "model")
    files = [tmp_path / f"{i}.{'jpg' if kind == 'image' else 'npy'}" for i in range(5)]
    for file, data in zip(files, store.read(range(5)), strict=True):
        if kind == "image":
            file.write_bytes(data)
        else:
            np.save(file, data.view("<f4").reshape(store.info.signal_shape))
    rows = pd.DataFrame({"note": "x", "where": list(map(str, files))})
    features, (first, *_, last) = model.features(Subset(store, np.arange(5))), model.heads

    output = predicted(released / kind / "model", saved(rows, tmp_path / "rows.csv"), "--head", last)
    np.testing.assert_allclose(output.filter(like="prediction"), model.predict(features, last), atol=1e-3)
    model.save(tmp_path / "again")
    output = load_with_mlflow(tmp_path / "again").predict(rows)
    np.testing.assert_allclose(output.filter(like="prediction"), model.predict(features, first), atol=1e-3)


@pytest.mark.parametrize(
    ("kind", "text", "options", "message"),
    [
        ("signal", "file\na.edf\n", [], "row 2.*raw recording"),
        ("image", "a,b\n1.jpg,2.jpg\n", [], "2 columns of paths"),
        ("image", "a\n1.jpg\n", ["--head", "l2"], "'l2' is not known"),
        ("absent", "a\n1.jpg\n", [], "not a readable model"),
    ],
)
def test_what_a_model_cannot_read_is_refused(released, tmp_path, kind, text, options, message):
    (tmp_path / "rows.csv").write_text(text)
    with pytest.raises(SystemExit, match=message):
        rnc("predict", released / kind / "model", tmp_path / "rows.csv", *options)


def test_a_timm_model_predicts_without_the_hub_or_its_cache(tmp_path):
    store = image_store(tmp_path / "store.h5", 5)
    labels = LabelSpace.fit(store.labels, LabelSettings())
    model = Model(
        ModelSpec(info=store.info, encoder="timm/test_resnet", views=ViewSettings(size=32), labels=labels)
    )
    model.add_head("l1")
    model.save(tmp_path / "model")
    data = saved(photos(tmp_path, 3).assign(person="Zoë 李"), tmp_path / "rows.csv")
    bare = {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path / "empty"), "PYTHONIOENCODING": "ascii"}
    command = [sys.executable, "-m", "rnc.cli", "predict", tmp_path / "model", data]
    output = pd.read_csv(io.BytesIO(subprocess.check_output(command, env=os.environ | bare)))
    assert output.prediction.nunique() == 3
    pd.testing.assert_frame_equal(output, predicted(tmp_path / "model", data), rtol=1e-4)
