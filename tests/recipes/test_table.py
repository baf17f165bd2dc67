import numpy as np
import pytest
import torch

from rnc.errors import UserError
from rnc.model import Model
from rnc.recipes.base import choose, train
from rnc.store import Column, Sample, Store, StoreInfo, write_store
from rnc.subset import Selection
from tests.stores import table_store

CPU = torch.device("cpu")


def store_of(path, rows, labels, categories=None, splits=("train", "train", "train", "val", "test")):
    """Written directly, since the reader would drop columns that say nothing."""
    columns = tuple(Column(name=f"c{n}", categories=categories) for n in range(rows.shape[1]))
    info = StoreInfo(dataset="toy", modality="table", label_names=("y",), unit="", columns=columns)
    blobs = map(bytes, rows.astype("<f4"))
    write_store(path, info, (Sample(str(i), b, (labels[i],), splits[i % 5]) for i, b in enumerate(blobs)))
    return Store(path)


def fit(store, epochs=25, **wishes):
    return train(choose(store, epochs=epochs, **wishes), store, device=CPU, title="test")[0]


def predict(model, rows):
    return model.predict(model.encode(torch.tensor(rows, dtype=torch.float32)), model.best_head)


def share_of_the_medians_error(model, store):
    test = Selection().subset(store, "test")
    errors = np.abs(predict(model, store.rows[test.indices]) - test.labels)
    return (errors.mean(0) / np.abs(test.labels - np.median(test.labels, 0)).mean(0)).max()


@pytest.mark.parametrize("objective", ["rnc", "l1"])
def test_it_learns_two_targets_from_numbers_a_category_and_empty_cells(tmp_path, objective):
    store = table_store(tmp_path / "s.h5", 450, labels=2)
    assert share_of_the_medians_error(fit(store, objective=objective), store) < 0.2


@pytest.mark.parametrize(("scale", "offset"), [(1e-6, 0), (1e9, 0), (1, 1e9)])
def test_any_unit_of_the_target_is_learned(tmp_path, scale, offset):
    rows = np.random.default_rng(0).normal(size=(200, 2))
    store = store_of(tmp_path / "s.h5", rows, rows.sum(1) * scale + offset)
    assert share_of_the_medians_error(fit(store), store) < 0.2


def test_awkward_columns_do_not_hide_a_useful_one(tmp_path):
    useful, other = np.random.default_rng(0).normal(size=(2, 450))
    outliers = np.where(np.arange(450) % 49, other, 3e38)
    awkward = [outliers, other * 1e-30, other > 2, np.full(450, 7), np.full(450, np.nan)]
    store = store_of(tmp_path / "s.h5", np.column_stack([useful * 1e20, *awkward]), useful)
    model = fit(store)
    assert share_of_the_medians_error(model, store) < 0.3
    assert np.isfinite(predict(model, np.array([[3e38], [-3e38], [np.nan]]).repeat(6, 1))).all()


def test_an_empty_cell_is_told_from_the_median(tmp_path):
    values = np.random.default_rng(0).choice([1, 2, 3, np.nan], 300)
    store = store_of(tmp_path / "s.h5", values[:, None], np.nan_to_num(values, nan=9))
    assert predict(fit(store), [[2], [np.nan]]).ravel() == pytest.approx([2, 9], abs=0.1)


def test_categories_alone_are_learned_and_a_rows_prediction_is_its_own(tmp_path):
    rng = np.random.default_rng(0)
    rows = rng.integers(3, size=(2000, 2))
    labels = 10 * (rows[:, 0] == rows[:, 1]) + rng.normal(size=2000).round()
    store = store_of(tmp_path / "s.h5", rows, labels, categories=("a", "b", "c"))
    model = fit(store, epochs=8)
    assert share_of_the_medians_error(model, store) < 0.3
    model.save(tmp_path / "model")
    loaded = Model.load(tmp_path / "model")
    alone = np.concatenate([predict(loaded, row[None]) for row in rows[:30]])
    np.testing.assert_allclose(alone, predict(model, rows)[:30], atol=1e-9)


@pytest.mark.parametrize("constant", ["target", "features"])
def test_constant_data_gives_a_typical_target(tmp_path, constant):
    values = np.random.default_rng(0).normal(5, 0.1, 50)
    rows, labels = (values, np.full(50, 5.0)) if constant == "target" else (np.ones(50), values)
    store = store_of(tmp_path / "s.h5", rows[:, None], labels)
    assert predict(fit(store, epochs=3), store.rows) == pytest.approx(5, abs=0.1)


def test_two_training_rows_are_enough(tmp_path):
    values = np.array([0.0, 1, 1])
    store = store_of(tmp_path / "s.h5", values[:, None], values, splits=("train", "train", "val"))
    assert predict(fit(store), [[0], [1]]).ravel() == pytest.approx([0, 1], abs=0.1)


def test_test_rows_change_nothing(tmp_path):
    rows = np.random.default_rng(0).normal(size=(100, 2))
    changed = rows.copy()
    changed[4::5] += 100
    first, second = (
        fit(store_of(tmp_path / f"{n}.h5", r, r[:, 0]), 2) for n, r in enumerate([rows, changed])
    )
    torch.testing.assert_close(first.state_dict(), second.state_dict(), rtol=0, atol=0)


def test_a_view_size_is_refused(tmp_path):
    with pytest.raises(UserError, match="A table has none"):
        choose(table_store(tmp_path / "s.h5"), size=32)
