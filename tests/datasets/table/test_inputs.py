"""Rows for a trained model, and rows from memory."""

import numpy as np
import pandas as pd
import pytest

from rnc.datasets.table.stores import arrays_to_store, file_to_inputs, frame_to_inputs
from rnc.errors import UserError
from rnc.store import Store


def test_a_file_without_targets_keeps_its_rows_and_order(read, houses, tmp_path):
    info = read(houses)[0].info
    (path := tmp_path / "new.csv").write_text("note;CITY;Area\nx;new york;1,5\n\nx;new york;1,5\ny;Bern;\n")
    inputs = file_to_inputs(path, info)
    city = info.columns[1].categories.index("new york")
    np.testing.assert_array_equal(inputs.samples, [[1.5, city]] * 2 + [[np.nan] * 2])
    assert inputs.sheet.cells.note.iloc[inputs.rows].tolist() == ["x", "x", "y"]
    assert "new to the model" in inputs.notes[0]
    path.write_text("area\n3\n")
    with pytest.raises(UserError, match=r"new.csv has no column 'city'"):
        file_to_inputs(path, info)


def test_a_frame_is_read_as_its_file_is(read, houses, tmp_path):
    houses = houses.assign(garden=houses.area > 900, sold=np.datetime64("2024-01-01") + np.arange(60) % 7)
    houses.loc[0, ["area", "city"]] = np.nan
    stored, features = read(houses)[0], houses.drop(columns="price")
    arrays_to_store(features, houses.price, tmp_path / "frame.h5")
    np.testing.assert_array_equal(Store(tmp_path / "frame.h5").rows, stored.rows)
    np.testing.assert_array_equal(frame_to_inputs(features.iloc[:, ::-1], stored.info).samples, stored.rows)
    assert Store(tmp_path / "frame.h5").indices("val").tolist() == stored.indices("val").tolist()


def test_a_frames_types_are_kept(houses, tmp_path):
    codes = np.arange(60) % 3 - 1
    X = pd.DataFrame({0: pd.Categorical(codes), 1: pd.to_timedelta(np.arange(60), "min")})
    arrays_to_store(X, houses.price, tmp_path / "a.h5", groups=pd.DataFrame({"day": np.arange(60) // 2}))
    store = Store(tmp_path / "a.h5")
    assert sorted(store.info.columns[0].categories) == ["-1", "0", "1"]
    assert store.rows[:, 1].tolist() == list(range(0, 3600, 60))
    # One empty cell makes floats of a column's codes.
    np.testing.assert_array_equal(frame_to_inputs(X.astype({0: float}), store.info).samples, store.rows)


def test_every_column_of_an_array_is_a_feature(tmp_path):
    X = np.column_stack([np.arange(30), np.ones(30)])
    arrays_to_store(X, X * 2, tmp_path / "a.h5", groups=np.arange(30) // 3, test_share=0)
    store = Store(tmp_path / "a.h5")
    assert store.rows.tolist() == X.tolist() and store.labels.tolist() == (X * 2).tolist()
    assert len(store.indices("val")) == 3 * len(set(store.indices("val") // 3)) > 0
    with pytest.raises(UserError, match="X has 1 columns, and the model reads 2"):
        frame_to_inputs(X[:, :1], store.info)
