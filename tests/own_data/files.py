"""Generated files of a user's, and the command run on them in this process."""

import io
from contextlib import redirect_stdout

import numpy as np
import pandas as pd
from PIL import Image

from rnc.cli.main import main


def houses(n=200, seed=0):
    """The price is 2 * area, 100 more in town, with noise of SD 10. The rooms say nothing."""
    random = np.random.default_rng(seed)
    area, district = random.uniform(30, 200, n).round(4), random.choice(["town", "hill", "shore"], n)
    rooms = np.where(random.random(n) < 0.1, np.nan, random.integers(1, 7, n))
    price = 2 * area + 100 * (district == "town") + random.normal(0, 10, n)
    ids = seed * 10**6 + np.arange(n)
    return pd.DataFrame(
        {"id": ids, "area": area, "rooms": rooms, "district": district, "price": price.round(2)}
    )


def photos(folder, n=60):
    """Noisy grey images whose brightness is the age."""
    random = np.random.default_rng(0)
    (folder / "photos").mkdir(exist_ok=True)
    rows = pd.DataFrame({"file": [f"photos/{i}.png" for i in range(n)], "age": random.integers(20, 80, n)})
    for file, age in rows.itertuples(index=False):
        Image.fromarray(random.normal(3 * age, 4, (24, 32)).clip(0, 255).astype(np.uint8)).save(folder / file)
    return rows.assign(person=[f"p{i // 2}" for i in range(n)])


def saved(rows, path, **options):
    rows.to_csv(path, index=False, **options)
    return path


def rnc(*words):
    with redirect_stdout(printed := io.StringIO()):
        main(list(map(str, words)))
    return printed.getvalue()


def predicted(*words):
    return pd.read_csv(io.StringIO(rnc("predict", *words)))


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}
