"""Prepares a reading, and reads back what a user would look at."""

import csv
import json
from collections import Counter
from types import SimpleNamespace

from rnc.prepare.build import prepare
from rnc.store import SPLITS, Store


def prepared(reading, folder, workers=1):
    prepare(
        reading, folder / "store.h5", folder / "card", max_bad_share=0.05, generated=True, workers=workers
    )
    store = Store(folder / "store.h5")
    with (folder / "card" / "left_out.csv").open(encoding="utf-8") as file:
        left_out = list(csv.DictReader(file))
    return SimpleNamespace(
        store=store,
        rows={store.ids[i]: (store.labels[i, 0], split) for split in SPLITS for i in store.indices(split)},
        reasons=Counter(row["reason"] for row in left_out),
        card=json.loads((folder / "card" / "card.json").read_text()),
    )
