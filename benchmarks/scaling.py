"""The time and memory of each library call behind a stage, as generated datasets grow tenfold.

    python -m benchmarks.scaling [KIND ...] [--samples N ...]

Each dataset gets a fresh process, and its store is dropped from the page cache before every call. Memory is
that process's peak so far. The corruption sweep scores 16 samples at any size. Linux only.
"""

import argparse
import os
import resource
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import numpy as np
from joblib.externals.loky import get_reusable_executor

from benchmarks.frames import profile
from benchmarks.prepare_images import frame
from rnc.device import choose_device
from rnc.evaluation.corruption import sweep
from rnc.evaluation.entries import Entry
from rnc.evaluation.geometry import probe
from rnc.evaluation.scores import score
from rnc.prepare.images import stored_image
from rnc.progress import hide_bars
from rnc.store import SPLITS, Sample, Store, StoreInfo, write_store
from rnc.training.encoder import train_encoder
from rnc.training.frozen import fit_heads
from rnc.training.settings import HeadsRun, Run, Task

KINDS: dict[str, dict[str, Any]] = {
    "images": {"modality": "image", "label_names": ["age"]},
    "gaze": {"modality": "image", "label_names": ["pitch", "yaw"], "label_distance": "angular"},
    "eeg": {"modality": "signal", "label_names": ["age"], "signal_shape": [21, 2000], "sampling_rate": 200},
}


def write(path: Path, kind: str, count: int) -> None:
    info = StoreInfo.parse(KINDS[kind] | {"dataset": kind, "unit": "units", "generated": True})
    rng = np.random.default_rng(0)
    shape = info.signal_shape
    blobs = [
        rng.normal(size=shape).astype("<f4").tobytes() if shape else stored_image(frame(rng), 256)
        for _ in range(16)
    ]
    labels = rng.uniform(0, 40, (count, len(info.label_names)))
    splits = rng.choice(len(SPLITS), count, p=[0.8, 0.1, 0.1])
    samples = (Sample(str(n), blobs[n % 16], tuple(labels[n]), SPLITS[splits[n]]) for n in range(count))
    write_store(path, info, samples)


def calls(store: Store, models: Path) -> Iterator[tuple[str, Callable[[], object]]]:
    encoder, size = ("small_cnn1d", 1000) if store.info.signal_shape else ("small_cnn", 48)
    task = Task.parse({"seed": 0, "encoder": encoder, "views": {"size": size, "flip": 0}, "labels": {}})
    device, sample = choose_device(), profile("sample")
    quiet: dict[str, Any] = {"start": None, "device": device, "title": "", "curves": lambda *_: None}
    for similarity in ("l2", "l1", "cosine"):
        objective, recipe = {"name": "rnc", "similarity": similarity}, {"epochs": 1, "batch_size": 256}
        run = Run.parse({"task": task, "objective": objective, "recipe": recipe, "may_collapse": True})
        yield f"epoch, {similarity}", partial(train_encoder, run, 0.001, store, **quiet)

    short = sample.heads.model_copy(update={"epochs": 10, "views": 1})
    heads = HeadsRun(task=task, heads=sample.setups["skyfinder"].studies.heads, recipe=short)
    yield "7 heads", lambda: fit_heads(heads, store, **quiet)[0].save(models / "model")
    entry = partial(Entry, method="rnc(l1)", seed=0, model="model")
    yield "scores", partial(score, store, models, [entry(study="heads")], device)
    yield "ordinality", partial(probe, store, models, [entry(study="ordinality")], device)
    yield "corruption", partial(sweep, store, models, [entry(study="corruption")], device, max_samples=16)


def measure(kind: str, count: int) -> None:
    with tempfile.TemporaryDirectory() as folder, hide_bars():
        write(path := Path(folder, "store.h5"), kind, count)
        print(f"{kind}, {count:,} generated samples, {path.stat().st_size / 1e9:.2f} GB")
        for name, call in calls(Store(path), Path(folder)):
            with path.open("rb") as file:
                os.fsync(file)
                os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
            start = time.perf_counter()
            call()
            seconds, peak = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
            print(f"  {name:<16}{seconds:>7.1f} s{peak / 1e6:>7.2f} GB", flush=True)
    get_reusable_executor().shutdown()  # Or this process would wait minutes for its idle workers.


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("kinds", nargs="*", metavar="KIND", default=list(KINDS), help=", ".join(KINDS))
    parser.add_argument("--samples", nargs="+", type=int, default=[2000, 20_000])
    arguments = parser.parse_args()
    for kind in arguments.kinds:
        for count in arguments.samples:
            (process := get_context("spawn").Process(target=measure, args=(kind, count))).start()
            process.join()
            if process.exitcode:
                raise SystemExit(process.exitcode)


if __name__ == "__main__":
    main()
