"""Nothing of the test rows reaches training."""

import numpy as np
import pandas as pd
import pytest

from rnc.errors import UserError
from rnc.store import SPLITS


def names(store):
    return [column.name for column in store.info.columns]


def by_split(store, frame):
    return [frame.iloc[store.ids[store.indices(split)].astype(int) - 2] for split in SPLITS]


IDS = {
    "n": lambda f: np.arange(60),
    "code": lambda f: (f.price.rank() ** 2).astype(int),
    "ticket": lambda f: [f"T-{n}" for n in range(60)],
    "HouseID": lambda f: (f.area * 100).round().astype(int),
    "again": lambda f: f.price,
}


@pytest.mark.parametrize("name", IDS)
@pytest.mark.parametrize("copies", [1, 2])
def test_an_id_is_dropped_unless_asked_for(read, houses, name, copies):
    houses = pd.concat([houses.assign(**{name: IDS[name](houses)})] * copies)
    store, account = read(houses)
    assert names(store) == ["area", "city"]
    assert any(line.endswith(f": {name}") for line in account.lines())
    assert names(read(houses, features=[name])[0]) == [name]


def test_measurements_that_resemble_ids_are_kept(read, houses):
    population = np.sort(np.random.default_rng(1).choice(10**7, 60, replace=False))
    houses = houses.assign(population=population, ID=houses.area / 7, acid=np.arange(60) % 30)
    assert names(read(houses)[0]) == ["area", "city", "population", "ID", "acid"]


def test_duplicates_share_a_split_whatever_their_ids_and_spelling(read, houses):
    twice = pd.concat([houses, houses.assign(city=houses.city.str.upper())]).assign(id=range(120))
    store = read(twice)[0]
    areas = [set(part.area) for part in by_split(store, twice)]
    assert len(store) == 120 and all(areas) and sum(map(len, areas)) == 60
    assert len(set(store.group(store.info.dependent_group))) == 60


@pytest.mark.parametrize(
    "stamps",
    [np.random.default_rng(0).choice(10**8, 120, replace=False), pd.date_range("2024", periods=120)],
    ids=["numbers", "dates"],
)
def test_duplicates_share_a_split_although_a_feature_tells_them_apart(read, houses, stamps):
    twice = pd.concat([houses, houses]).assign(listed=stamps)
    store = read(twice)[0]
    assert "listed" in names(store)
    assert sum(len(set(part.area)) for part in by_split(store, twice)) == 60


FEW_VALUES = {
    "one column": lambda kinds: {"dose": kinds},
    "one-hot": lambda kinds: dict(pd.get_dummies(kinds, prefix="is", dtype=int)),
    "coordinates": lambda kinds: {"north": kinds / 3, "east": kinds / 7, "price": range(400)},
    "beside dates": lambda kinds: {"dose": kinds, "day": pd.date_range("2024", periods=400)},
}


@pytest.mark.parametrize("how", FEW_VALUES)
def test_rows_that_are_bound_to_repeat_are_split_freely(read, how):
    kinds = np.random.default_rng(0).integers(8, size=400)
    store = read(pd.DataFrame({"price": np.arange(400) % 3} | FEW_VALUES[how](kinds)))[0]
    assert [len(store.indices(split)) for split in SPLITS] == [280, 60, 60]
    assert len(set(kinds[store.indices("train")])) == 8


@pytest.mark.parametrize(("column", "roles"), [("street", {"group": "Street"}), ("Patient_ID", {})])
def test_a_group_stays_in_one_split(read, houses, column, roles):
    houses[column] = [f"{'gG'[n // 30]}{n % 10}" for n in range(60)]
    store = read(houses, **roles)[0]
    members = [set(part[column].str.lower()) for part in by_split(store, houses)]
    assert all(members) and sum(map(len, members)) == 10
    assert names(store) == ["area", "city"]


def test_a_given_split_is_kept_less_its_duplicates_and_validation_is_drawn(read, houses):
    houses["Split"] = ["Train"] * 40 + ["TEST"] * 20
    houses.iloc[-1, :3] = houses.iloc[0, :3]
    store, account = read(houses)
    train, val, test = by_split(store, houses)
    assert test.index.tolist() == list(range(40, 59))
    assert sorted([*train.index, *val.index]) == list(range(40)) and len(val) == 6
    assert [left.id for left in account.left_out] == ["61"]


def test_a_split_is_found_by_its_usual_names_and_overrules_the_shares_aloud(read, houses):
    store, account = read(houses.assign(Subset=list(SPLITS) * 20), test_share=0.5)
    assert store.indices("test").tolist() == list(range(2, 60, 3))
    assert account.notes == ["`test_share` has no effect, since Subset gives those rows."]


def test_a_split_that_contradicts_the_groups_or_is_misspelt_is_refused(read, houses):
    houses["split"], houses["street"] = ["train"] * 41 + ["test"] * 19, np.arange(60) // 2
    with pytest.raises(UserError, match="row 43, column 'split': 'test' contradicts row 42"):
        read(houses, group="street")
    assert len(read(houses, group="street", ignore="split")[0]) == 60
    houses.loc[3, "split"] = "trian"
    with pytest.raises(UserError, match="row 5, column 'split': 'trian' is not train"):
        read(houses)


def test_columns_are_described_by_training_rows_alone(read, houses):
    houses = houses.assign(split=["train"] * 40 + ["val", "test"] * 10, stamp=1.7e9 + houses.area)
    other = houses.copy()
    other.loc[40:, ["city", "stamp"]] = ["Bern", 0]
    store = read(other)[0]
    assert store.info.columns == read(houses)[0].info.columns
    assert np.isnan(store.rows[40:, 1]).all()
    stamps = store.rows[:40, 2].astype(float) + store.info.columns[2].origin
    assert np.abs(stamps - houses.stamp[:40]).max() < 1e-3
