"""The default recipe for tables against gradient boosting. docs/tables.md gives the method and the results.

    python -m benchmarks.recipes_tables TABLE... [--splits 5]

A TABLE is a CSV whose last column is the target, or `diabetes` for scikit-learn's. Each split's results are
kept in --out, so a run goes on where it stopped: empty that folder after changing the recipe.
"""

import argparse
import json
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.datasets import load_diabetes
from sklearn.ensemble import HistGradientBoostingRegressor

from benchmarks.timing import CPU, hardware
from rnc.datasets.table.stores import arrays_to_store
from rnc.files import whole
from rnc.recipes.base import choose, train
from rnc.report.intervals import interval, over_groups, over_seeds
from rnc.store import Store
from rnc.subset import Selection

# The last fold validates in every split, so choices made on it have seen no split's test rows.
FOLDS = 6
OURS = "RnC"
# Test predictions [rows, 1] by method. A fit may give several methods.
Predictions = dict[str, np.ndarray]


def read(table: str) -> pd.DataFrame:
    return (
        pd.concat(load_diabetes(return_X_y=True, as_frame=True), axis=1)
        if table == "diabetes"
        else pd.read_csv(table)
    )


def duplicate_groups(table: pd.DataFrame) -> np.ndarray:
    """A number for each row, which rows with the same features share."""
    return table.groupby(list(table.columns[:-1]), dropna=False).ngroup().to_numpy()


def splits_of(groups: np.ndarray, split: int) -> np.ndarray:
    folds = np.random.default_rng(0).permutation(groups.max() + 1)[groups] % FOLDS
    return np.select([folds == split, folds == FOLDS - 1], ["test", "val"], "train")


def recipe(store: Store, seed: int, name: str, epochs: int | None) -> Predictions:
    chosen = choose(store, objective=name.lower(), seed=seed, epochs=epochs, budget="cpu")
    model, head = train(chosen, store, device=CPU, title=name)
    features = model.features(Selection().subset(store, "test"))
    whole_head = model.predict(features, head)
    model.add_head("l1").set_submodule("linear", model.get_submodule(f"heads.{head}.linear"))
    return {name: whole_head, f"{name}, no neighbours": model.predict(features, "l1")}


def boosting(
    store: Store, seed: int, name: str, loss: str = "squared_error", tuned: bool = False
) -> Predictions:
    """It learns from the validation rows too. If `tuned`, they first choose the number of trees."""
    rows, labels = store.rows, store.labels[:, 0]
    training, val, test = (store.indices(split) for split in ("train", "val", "test"))
    is_category = [column.categories is not None for column in store.info.columns]
    model = HistGradientBoostingRegressor(loss=loss, categorical_features=is_category, random_state=seed)
    if tuned:
        model.set_params(max_iter=2000, early_stopping=True, n_iter_no_change=50, scoring="loss")
        model.fit(rows[training], labels[training], X_val=rows[val], y_val=labels[val])
        model.set_params(max_iter=max(int(model.validation_score_.argmax()), 1), early_stopping=False)
    both = np.union1d(training, val)
    return {name: model.fit(rows[both], labels[both]).predict(rows[test])[:, None]}


def measure(table: pd.DataFrame, split: int, epochs: int | None = None) -> dict:
    """Each method's error on each test row, and its CPU seconds to fit and predict."""
    fits: dict[str, Callable[..., Predictions]] = {
        OURS: partial(recipe, epochs=epochs),
        "L1": partial(recipe, epochs=epochs),
        "Boosting": boosting,
        "Boosting, absolute loss": partial(boosting, loss="absolute_error"),
        "Boosting, tuned trees": partial(boosting, tuned=True),
    }
    groups = duplicate_groups(table)
    splits = splits_of(groups, split)
    errors, seconds = {}, {}
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "store.h5")
        arrays_to_store(table.iloc[:, :-1].assign(split=splits), table.iloc[:, -1], path, split="split")
        store = Store(path)
        test = Selection().subset(store, "test")
        if len(store) != len(table):
            raise SystemExit("Some rows of the table were left out. Remove those that have no target.")
        for name, fit in fits.items():
            start = time.process_time()
            for method, predictions in fit(store, split, name).items():
                errors[method], seconds[method] = (
                    test.errors(predictions).tolist(),
                    time.process_time() - start,
                )
    return {"groups": groups[splits == "test"].tolist(), "errors": errors, "seconds": seconds}


def summarise(splits: list[dict]) -> pd.DataFrame:
    """Per method: the MAE over all test rows, ours less that with its 95% interval, and the slowest fit."""
    groups, rows = np.concatenate([split["groups"] for split in splits]), {}
    for method in splits[0]["errors"]:
        gaps = [np.subtract(split["errors"][OURS], split["errors"][method]) for split in splits]
        pooled = np.concatenate(gaps)
        spreads = over_groups(pooled, groups), over_seeds(np.array([gap.mean() for gap in gaps]))
        rows[method] = {
            "mae": np.concatenate([split["errors"][method] for split in splits]).mean(),
            "difference": pooled.mean(),
            **interval(pooled.mean(), *filter(None, spreads))._asdict(),
            "splits_won": sum(gap.mean() < 0 for gap in gaps),
            "cpu_seconds": max(split["seconds"][method] for split in splits),
        }
    return pd.DataFrame.from_dict(rows, orient="index")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("tables", nargs="+", metavar="TABLE")
    parser.add_argument("--splits", type=int, choices=range(1, FOLDS), default=FOLDS - 1)
    parser.add_argument("--out", type=Path, default=Path("build/recipes_tables"))
    arguments = parser.parse_args()
    arguments.out.mkdir(parents=True, exist_ok=True)
    print(hardware(CPU))
    for name in arguments.tables:
        table = read(name)
        files = [arguments.out / f"{Path(name).stem}-{split}.json" for split in range(arguments.splits)]
        for split, file in enumerate(files):
            if not file.exists():
                with whole(file) as draft:
                    draft.write_text(json.dumps(measure(table, split)))
        summary = summarise([json.loads(file.read_bytes()) for file in files])
        print(f"\n{name}: {len(table):,} rows\n{summary.to_string(float_format='{:.4f}'.format)}", flush=True)


if __name__ == "__main__":
    main()
