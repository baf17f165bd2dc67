"""The real SkyFinder frames that the benchmarks run on, and the paper's settings."""

import os
import tempfile
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

from rnc.augment.settings import ViewSettings
from rnc.datasets.skyfinder.reader import INFO, read
from rnc.datasets.skyfinder.settings import Settings
from rnc.errors import UserError
from rnc.plan.params import Params, Profile
from rnc.prepare.build import prepare
from rnc.store import Sample, Split, Store, write_store
from rnc.training.settings import Task
from stages.graph.files import PARAMS, load_yaml

ROOT = Path(__file__).parents[1]
PREPARED = ROOT / "data/sample/skyfinder/store.h5"


@cache
def profile(name: str) -> Profile:
    return Params.parse(load_yaml(ROOT / PARAMS)).profiles[name]


def paper_task(size: int) -> Task:
    labels = profile("paper").setups["skyfinder"].labels
    return Task(seed=0, encoder="resnet18", views=ViewSettings(size=size), labels=labels)


def real_frames() -> list[Sample]:
    with tempfile.TemporaryDirectory() as scratch:
        return samples_of(real_store(Path(scratch)))


def real_store(scratch: Path) -> Store:
    """The sample profile's frames, from RNC_SAMPLE_DATA or else its prepared store. Nothing is downloaded."""
    if not (folder := os.environ.get("RNC_SAMPLE_DATA")):
        if not PREPARED.is_file() or Store(PREPARED).info.generated:
            raise UserError(
                "There are no real frames. Set RNC_SAMPLE_DATA to the folder that holds skyfinder/, "
                f"or run `make repro PROFILE=sample`, which prepares {PREPARED.relative_to(ROOT)}."
            )
        return Store(PREPARED)
    if not (source := Path(folder, "skyfinder")).is_dir():
        raise UserError(f"RNC_SAMPLE_DATA is {folder!r}, which holds no skyfinder/. Correct it, or unset it.")
    settings = Settings.parse(profile("sample").setups["skyfinder"].prepare)
    path, card, reading = scratch / "store.h5", scratch / "card", read(source, settings)
    prepare(reading, path, card, max_bad_share=settings.max_bad_share, generated=False, workers=1)
    return Store(path)


def spread(frames: Sequence[Sample], count: int) -> list[Sample]:
    """`count` frames from all cameras and seasons. They repeat if there are too few."""
    return [frames[number * len(frames) // count] for number in range(count)]


def write_frames(path: Path, train: Sequence[Sample], val: Sequence[Sample] = ()) -> Path:
    splits: dict[Split, Sequence[Sample]] = {"train": train, "val": val}
    write_store(path, INFO, (replace(frame, split=split) for split in splits for frame in splits[split]))
    return path


def samples_of(store: Store) -> list[Sample]:
    rows = zip(store.ids, store.read(range(len(store))), store.labels.tolist(), strict=True)
    return [Sample(id_, data.tobytes(), tuple(label), "train") for id_, data, label in rows]
