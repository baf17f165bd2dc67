"""The sample store: one HDF5 file per dataset, whatever its source. docs/architecture.md gives the layout."""

import hashlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from operator import not_
from pathlib import Path
from typing import Literal, Self

import h5py
import numpy as np
from pydantic import Field

from rnc.errors import UserError
from rnc.files import whole
from rnc.settings import Settings

FORMAT_VERSION = 2
Split = Literal["train", "val", "test"]
SPLITS: tuple[Split, ...] = ("train", "val", "test")
_SAMPLES_PER_WRITE, _BYTES_PER_WRITE = 1 << 14, 4 << 20


class Column(Settings):
    """A feature of a table. An empty cell, or a category that training did not have, is stored as NaN."""

    name: str
    # A category is stored as its index here. None for a number.
    categories: tuple[str, ...] | None = None
    # Subtracted from a number, where float32 would otherwise blur it, as it does a timestamp.
    origin: float = 0
    # The cells are dates, which count in seconds.
    is_date: bool = False
    # Whether 01/02/2024 was in February, if training had such dates.
    day_first: bool | None = None


class ImageFiles(Settings):
    """How the images that a column names become samples."""

    column: str
    # Larger images are scaled down to this short side.
    stored_size: int
    # The values shown as black and white, in images of more than 8 bits.
    levels: tuple[float, float] | None = None


class SignalFiles(Settings):
    """How the recordings that a column names become windows of `signal_shape`."""

    column: str
    # Of EDF files. Arrays have no names, but an axis of time.
    channels: tuple[str, ...] | None = None
    time_axis: Literal[0, 1] = 1
    max_windows: int
    # One for each channel. None takes each recording's own.
    centres: tuple[float, ...] | None = None
    scales: tuple[float, ...] | None = None


class StoreInfo(Settings):
    """What a store holds. A trained model keeps a copy, since it describes the model's inputs too."""

    dataset: str
    # An image is stored as an encoded file; a signal as little-endian float32 of `signal_shape`; a table's
    # row as one such number for each of `columns`.
    modality: Literal["image", "signal", "table"]
    label_names: tuple[str, ...]
    unit: str
    # "angular" labels are (pitch, yaw) in degrees.
    label_distance: Literal["l1", "angular"] = "l1"
    generated: bool = False
    signal_shape: tuple[int, int] | None = None
    sampling_rate: float | None = None
    # Samples of one such group are not independent, so intervals resample it whole.
    dependent_group: str | None = None
    # Predictions are averaged over this group before they are scored.
    score_group: str | None = None
    # How a user's own rows become samples. Written only when set, so that other stores keep format 1.
    columns: tuple[Column, ...] = Field(default=(), exclude_if=not_)
    files: ImageFiles | SignalFiles | None = Field(default=None, exclude_if=not_)

    @property
    def format_version(self) -> int:
        """The oldest store format that can hold this."""
        return 2 if self.columns or self.files else 1


@dataclass(frozen=True)
class Sample:
    id: str
    data: bytes
    label: tuple[float, ...]
    split: Split
    groups: Mapping[str, str] = field(default_factory=dict)


def write_store(path: Path, info: StoreInfo, samples: Iterable[Sample]) -> None:
    """Stream `samples` to `path`. If the iterable raises, `path` is left as it was."""
    text = h5py.string_dtype()
    digest = hashlib.sha256(info.model_dump_json().encode())
    # With a chunk cache, a full disk is met where h5py cannot raise an error, and it crashes.
    with whole(path) as draft, h5py.File(draft, "w", rdcc_nbytes=0) as file:
        file.attrs.update(format_version=info.format_version, info=info.model_dump_json())
        _append(file, "offsets", np.zeros(1, np.int64))
        for batch in _batches(samples):
            labels = np.array([s.label for s in batch], np.float64)
            if labels.shape[1:] != (len(info.label_names),) or not np.isfinite(labels).all():
                raise ValueError(f"each label must be finite values for {info.label_names}")
            for sample, label in zip(batch, labels.tolist(), strict=True):
                digest.update(repr((sample.id, label, sample.split, dict(sample.groups))).encode())
                digest.update(sample.data)
            _append(file, "offsets", file["offsets"][-1] + np.cumsum([len(s.data) for s in batch]))
            _append(file, "data", np.frombuffer(b"".join(s.data for s in batch), np.uint8), chunk=1 << 14)
            _append(file, "labels", labels)
            _append(file, "split", np.array([SPLITS.index(s.split) for s in batch], np.uint8))
            _append(file, "ids", np.array([s.id for s in batch], text))
            for name in batch[0].groups:
                _append(file, f"groups/{name}", np.array([s.groups[name] for s in batch], text))
        if "data" not in file:
            raise UserError(f"{info.dataset} has no usable samples.")
        file.attrs["digest"] = digest.hexdigest()


def _batches(samples: Iterable[Sample]) -> Iterator[list[Sample]]:
    batch, size = [], 0
    for sample in samples:
        batch.append(sample)
        size += len(sample.data)
        if len(batch) == _SAMPLES_PER_WRITE or size >= _BYTES_PER_WRITE:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _append(file: h5py.File, name: str, rows: np.ndarray, chunk: int = 1024) -> None:
    if name not in file:
        row = rows.shape[1:]
        # HDF5 has no checksum for text of varying length.
        checked = rows.dtype.kind != "O"
        file.create_dataset(
            name, (0, *row), rows.dtype, maxshape=(None, *row), chunks=(chunk, *row), fletcher32=checked
        )
    column = file[name]
    start = len(column)
    column.resize(start + len(rows), axis=0)
    column[start:] = rows


class Store:
    """A store opened for reading. Labels are in memory; sample data is read on demand.

    It pickles as its path, so it can be handed to worker processes.
    """

    def __init__(self, path: Path) -> None:
        self.path = Path(path)
        with self._reading():
            # Samples are read in random order, so a chunk cache would only read more than is asked for.
            self._file = h5py.File(path, "r", rdcc_nbytes=0, locking=False)
            if (version := self._file.attrs["format_version"]) > FORMAT_VERSION:
                raise UserError(f"{path} has store format {version}. Upgrade rank-n-contrast to open it.")
            self.info = StoreInfo.model_validate_json(self._file.attrs["info"])
            self.digest: str = self._file.attrs["digest"]
            self.labels: np.ndarray = self._file["labels"][:]
            self.group_names: tuple[str, ...] = tuple(self._file.get("groups", ()))
            self._split, self._offsets = self._file["split"][:], self._file["offsets"][:]
            self._data = self._file["data"]

    def __len__(self) -> int:
        return len(self.labels)

    def __reduce__(self) -> tuple[type[Self], tuple[Path]]:
        return type(self), (self.path,)

    @cached_property
    def ids(self) -> np.ndarray:
        with self._reading():
            return self._file["ids"].asstr()[:]

    @cached_property
    def rows(self) -> np.ndarray:
        """All of a table, as float32 [samples, columns]. It is shared, so callers must not write to it."""
        with self._reading():
            return self._data[:].view("<f4").reshape(len(self), len(self.info.columns))

    def indices(self, split: Split) -> np.ndarray:
        return np.flatnonzero(self._split == SPLITS.index(split))

    def group(self, name: str) -> np.ndarray:
        """Each sample's group as text, for example its camera."""
        if name not in self.group_names:
            raise UserError(f"{self.info.dataset} has no group {name!r}; it has {self.group_names}.")
        with self._reading():
            return self._file["groups"][name].asstr()[:]

    def read(self, indices: Iterable[int]) -> list[np.ndarray]:
        """The stored bytes of each sample, as uint8 arrays."""
        if self.info.modality == "table":
            return list(self.rows[np.fromiter(indices, np.int64)].view(np.uint8))
        with self._reading():
            return [self._data[self._offsets[i] : self._offsets[i + 1]] for i in indices]

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except (OSError, KeyError, RuntimeError, ValueError) as error:
            raise UserError(
                f"{self.path} is not a readable sample store: {error}. "
                "It is damaged or cut short: prepare it again (`dvc repro` does)."
            ) from error
