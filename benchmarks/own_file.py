"""CPU time and peak memory of turning a generated CSV into a store: `python -m benchmarks.own_file`."""

import argparse
import resource
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

from rnc.datasets.table.settings import Roles
from rnc.datasets.table.stores import file_to_store

_ROWS_PER_WRITE = 20_000


def generate(path: Path, rows: int) -> None:
    """An id, eight numbers, two categories and a target. In parts, so that the peak is the reader's."""
    random = np.random.default_rng(0)
    for start in range(0, rows, _ROWS_PER_WRITE):
        count = min(_ROWS_PER_WRITE, rows - start)
        part = pd.DataFrame(random.normal(size=(count, 9)).round(5), columns=[*"abcdefgh", "y"])
        part["id"] = np.arange(start, start + count)
        part["colour"] = random.choice(["red", "green", "blue"], count)
        part["town"] = np.char.add("town ", random.integers(500, size=count).astype(str))
        part.to_csv(path, mode="a", header=not start, index=False)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    rows = parser.parse_args().rows
    with tempfile.TemporaryDirectory() as folder:
        generate(source := Path(folder, "generated.csv"), rows)
        start = time.process_time()
        file_to_store(source, Roles(target=("y",)), Path(folder, "store.h5"))
        seconds, peak = time.process_time() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1000
        print(f"{rows:,} rows, {source.stat().st_size / 1e6:.0f} MB: {seconds:.1f} s, peak {peak:,.0f} MB")
