"""What evaluation hands to the report, and how it is kept on disk."""

import io
import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, Self

import h5py
import numpy as np

from rnc.errors import UserError
from rnc.files import whole
from rnc.store import StoreInfo

FORMAT_VERSION = 1


class Key(NamedTuple):
    study: str
    method: str
    setting: str
    seed: int


@dataclass
class Finding:
    """One model's result in one study.

    Where the report draws an interval, `arrays` has "errors", one per scored test unit, and "groups",
    integer codes of the units that are resampled together. The other arrays are for figures.
    """

    metrics: dict[str, float]
    arrays: dict[str, np.ndarray] = field(default_factory=dict)


@dataclass
class Findings:
    """Findings on one dataset."""

    info: StoreInfo
    by_key: dict[Key, Finding] = field(default_factory=dict)

    def save(self, path: Path) -> None:
        index = [[key, finding.metrics, list(finding.arrays)] for key, finding in self.by_key.items()]
        # In memory, because h5py crashes if it meets a full disk while closing an array.
        with h5py.File(content := io.BytesIO(), "w") as file:
            file.attrs.update(format_version=FORMAT_VERSION, info=self.info.model_dump_json())
            file["index"] = json.dumps(index)
            for number, finding in enumerate(self.by_key.values()):
                for name, array in finding.arrays.items():
                    file[f"arrays/{number}/{name}"] = array
        with whole(path) as draft:
            draft.write_bytes(content.getbuffer())

    @classmethod
    def load(cls, path: Path) -> Self:
        with h5py.File(path, "r", locking=False) as file:
            if (version := file.attrs["format_version"]) > FORMAT_VERSION:
                raise UserError(f"{path} has findings format {version}. Upgrade rank-n-contrast to open it.")
            by_key = {
                Key(*key): Finding(metrics, {name: file[f"arrays/{number}/{name}"][()] for name in names})
                for number, (key, metrics, names) in enumerate(json.loads(file["index"][()]))
            }
            return cls(StoreInfo.model_validate_json(file.attrs["info"]), by_key)
