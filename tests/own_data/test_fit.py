import re
import shutil
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

from rnc.errors import UserError
from rnc.model import Model
from rnc.own_data.destination import Destination
from tests.own_data.files import contents, houses, photos, predicted, rnc, saved

pytestmark = pytest.mark.slow


def number(pattern, text):
    return float(re.search(pattern + r" ([-+.e\d]+)", text)[1])


def fit(rows, folder, *options, target="price", epochs=2):
    data = saved(rows, folder / "rows.csv")
    return rnc("fit", data, "--target", target, "--out", folder / "model", "--epochs", epochs, *options)


def test_the_printed_errors_are_those_of_the_saved_models_on_the_held_out_rows(fitted):
    rows = fitted.rows
    test, median = rows.split == "test", rows.price[rows.split == "train"].median()
    ours, of_l1 = (
        (predicted(model, fitted.data).prediction - rows.price)[test].abs().mean()
        for model in (fitted.model, fitted.model / "l1_baseline")
    )
    of_median = (rows.price[test] - median).abs().mean()
    assert number("held-out MAE", fitted.printed) == pytest.approx(ours, rel=1e-3)
    assert number("median's MAE", fitted.printed) == pytest.approx(of_median, rel=1e-3)
    assert number("same compute: MAE", fitted.printed) == pytest.approx(of_l1, rel=1e-3)
    assert number("RnC minus L1:", fitted.printed) == pytest.approx(ours - of_l1, rel=1e-2)
    assert ours != of_l1 and ours < of_median / 4
    assert "do not show" not in fitted.printed


def test_the_choices_are_told_and_kept_with_a_plot(fitted):
    for told in ("area, rooms", "district", "Not used (an id): id", "table_mlp", "Bins: price"):
        assert told in fitted.printed
    assert fitted.printed.startswith((fitted.model / "summary.txt").read_text("utf-8"))
    assert np.ptp(Image.open(fitted.model / "held_out.png").convert("L")) > 200


def test_held_out_targets_change_the_interval_and_no_weight(tmp_path):
    rows, runs = houses(90).assign(split=["train", "val", "test"] * 30), []
    for shift in (0, 0, 500):
        (folder := tmp_path / str(len(runs))).mkdir()
        fit(rows.assign(price=rows.price + shift * (rows.split == "test")), folder)
        runs.append({str(name): data for name, data in contents(folder / "model").items()})
    assert runs[0] == runs[1]
    assert runs[0]["weights.safetensors"] == runs[2]["weights.safetensors"]
    assert runs[0]["model.json"] != runs[2]["model.json"]


def test_targets_of_very_different_sizes_are_all_learned(tmp_path):
    rows = houses(400).eval("tiny = price * 1e-8").eval("huge = 1e9 - area * 1e3").drop(columns="price")
    fit(rows, tmp_path, "--target", "huge", target="tiny", epochs=25)
    output = predicted(tmp_path / "model", tmp_path / "rows.csv")
    for name in ("tiny", "huge"):
        assert (output[f"prediction_{name}"] - rows[name]).abs().mean() < 0.25 * rows[name].std()
        assert rows[name].between(output[f"lower_{name}"], output[f"upper_{name}"]).mean() > 0.8


def test_a_tiny_file_of_noise_gets_no_interval_and_no_praise(tmp_path, capsys):
    printed = fit(houses(12).assign(price=houses(12, seed=1).price), tmp_path)
    assert "do not show that the model is better" in printed and "no interval" in printed
    output = predicted(tmp_path / "model", tmp_path / "rows.csv")
    assert output.prediction.notna().all() and output[["lower", "upper"]].isna().all(axis=None)
    assert "no interval" in capsys.readouterr().err


def test_images_keep_their_rows_when_a_file_is_missing(tmp_path, capsys):
    rows = photos(tmp_path)
    fit(rows, tmp_path, "--input", "file", "--encoder", "small_cnn", "--size", 16, target="age")
    whole = predicted(tmp_path / "model", tmp_path / "rows.csv").prediction
    (tmp_path / rows.file[3]).unlink()
    new = saved(rows[["file"]][::-1].rename(columns={"file": "photo"}), tmp_path / "new.csv")
    output = predicted(tmp_path / "model", new, "--input", "photo")
    np.testing.assert_allclose(output.prediction[::-1], whole.mask(whole.index == 3), rtol=1e-4)
    assert whole.nunique() > 10 and "photos/3.png" in capsys.readouterr().err


def test_images_are_stored_no_smaller_than_their_views(tmp_path):
    options = "--input", "file", "--encoder", "small_cnn", "--size", 288
    fit(photos(tmp_path, 6), tmp_path, *options, target="age", epochs=1)
    assert Model.load(tmp_path / "model").spec.info.files.stored_size == 288


def test_a_recording_gets_one_prediction_from_all_of_its_windows(tmp_path):
    random, rows = np.random.default_rng(0), houses(30)[["price"]]
    rows["file"] = [f"{i}.npy" for i in rows.index]
    for file, price in zip(rows.file, rows.price, strict=True):
        np.save(tmp_path / file, random.normal(price, 50, (2, 64)))
    fit(rows, tmp_path, "--input", "file", "--window", 32)
    np.save(tmp_path / "a.npy", np.load(tmp_path / "0.npy")[:, :32])
    np.save(tmp_path / "b.npy", np.load(tmp_path / "0.npy")[:, 32:])
    (tmp_path / "new.csv").write_text("file\na.npy\n0.npy\nb.npy\n")
    first, both, second = predicted(tmp_path / "model", tmp_path / "new.csv").prediction
    assert first != second and both == pytest.approx((first + second) / 2, rel=1e-5)


def test_real_eeg_recordings_are_enough_to_fit_and_predict(sample_data, tmp_path):
    data = sample_data / "eeg/labels.csv"
    rnc("fit", data, "--target", "age", "--input", "file", "--out", tmp_path, "--epochs", 1, "--window", 256)
    output = predicted(tmp_path, data)
    assert len(output) == 8 and output.prediction.between(0, 60).all()


def test_a_model_is_replaced_only_when_asked(fitted, tmp_path):
    before = contents(shutil.copytree(fitted.model, tmp_path / "model"))
    # The data is not even read.
    with pytest.raises(SystemExit, match=r"already holds a model.*--overwrite"):
        rnc("fit", "absent.csv", "--target", "price", "--out", tmp_path / "model")
    with pytest.raises(SystemExit, match="Did you mean 'price'"):
        fit(houses(), tmp_path, "--overwrite", target="prize")
    assert contents(tmp_path / "model") == before
    fit(houses(), tmp_path, "--overwrite")
    assert "L1" not in (tmp_path / "model/summary.txt").read_text("utf-8")
    assert not (tmp_path / "model/l1_baseline").exists()


@pytest.mark.parametrize(
    ("out", "message"),
    [
        ("model", "would delete notes.txt"),
        ("model/notes.txt", "is a file"),
        ("model/notes.txt/new", "cannot be written"),
        ("model/..", "is not a model"),
    ],
)
def test_overwriting_spares_other_files(fitted, tmp_path, out, message):
    (shutil.copytree(fitted.model, tmp_path / "model") / "notes.txt").write_text("mine")
    before = contents(tmp_path)
    with pytest.raises(SystemExit, match=message):
        rnc("fit", fitted.data, "--target", "price", "--out", tmp_path / out, "--overwrite")
    assert contents(tmp_path) == before


def test_two_runs_with_one_destination_both_keep_their_model(fitted, tmp_path):
    destination = Destination(tmp_path / "model", False, "--overwrite")
    other = contents(shutil.copytree(fitted.model, tmp_path / "model"))
    with pytest.raises(UserError, match="The new model is in"), destination.draft() as draft:
        shutil.copytree(fitted.model / "l1_baseline", draft)
    assert contents(tmp_path / "model") == other
    assert contents(next(tmp_path.glob("model-*"))) == contents(fitted.model / "l1_baseline")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--epochs", 0], "epochs"),
        (["--val-share", 0], "val_share"),
        (["--window", 5], "for recordings"),
        (["--input", "district", "--encoder", "resnet19"], "Did you mean 'resnet18'"),
        (["--encoder", "resnet18"], "resnet18.* takes images"),
        (["--compare", "--test-share", 0], "needs held-out rows"),
    ],
)
def test_a_wish_that_cannot_be_met_is_refused(tmp_path, options, message):
    with pytest.raises(SystemExit, match=message):
        fit(houses(), tmp_path, *options)
    assert not (tmp_path / "model").exists()


def test_a_killed_fit_leaves_no_copy_of_the_data(tmp_path, monkeypatch):
    data = saved(houses(), tmp_path / "rows.csv")
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    words = ["fit", data, "--target", "price", "--out", tmp_path / "model"]
    with subprocess.Popen([sys.executable, "-m", "rnc.cli", *words], stdout=subprocess.PIPE) as process:
        told = process.stdout.readline()
        process.kill()
    assert b"200 samples" in told and list(contents(tmp_path)) == [data.relative_to(tmp_path)]
