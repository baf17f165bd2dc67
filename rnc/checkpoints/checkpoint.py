"""One computation's saved state: tensors and a JSON record in a safetensors file, so nothing is unpickled.

A file is named `<key>-<number>-<CRC-32 of its content>.safetensors`. The one before it is kept as a spare.
"""

import json
import sys
import time
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import safetensors.torch
import torch
from torch import Tensor

from rnc.checkpoints.identity import key
from rnc.distributed.workers import Workers
from rnc.files import remove_unless_in_use, whole

_MOST_SHARE_OF_TIME = 0.05
# On average, to spare the disk in a run of days.
_MOST_BYTES_PER_SECOND = 5e6


class Checkpoint:
    """Files in `folder` that belong to `identity`. Without a folder, nothing is loaded or saved.

    All `workers` make the same calls. Only the leader touches files, so their machines need share no disk.
    """

    def __init__(self, folder: Path | None, identity: Any, workers: Workers, device: torch.device) -> None:
        self.folder, self.key, self.workers, self.device = folder, key(identity), workers, device
        self._newest: Path | None = None
        self._next_time = 0.0

    def load(self) -> tuple[Any, dict[str, Tensor]] | None:
        """The record and the tensors of the newest sound file. A damaged one is reported and removed."""
        if not self.folder:
            return None
        content = self._from_leader(self._read(self.folder) if self.workers.leads else b"")
        if not content:
            return None
        tensors = safetensors.torch.load(content)
        return json.loads(tensors.pop("record").numpy().tobytes()), tensors

    def due(self) -> bool:
        """Whether enough work is at stake to be worth a save."""
        return bool(self._from_leader(b"due" if time.monotonic() >= self._next_time else b""))

    def save(self, number: int, record: Any, tensors: Mapping[str, Tensor]) -> None:
        """`number` must rise from save to save. Raises UserError if the disk is full."""
        if not (self.folder and self.workers.leads):
            return
        began = time.monotonic()
        # Copied, because safetensors refuses tensors that share memory or have their channels last.
        plain = {n: t.to("cpu", memory_format=torch.contiguous_format, copy=True) for n, t in tensors.items()}
        content = safetensors.torch.save(plain | {"record": _as_tensor(json.dumps(record).encode())})
        for older in set(self._files(self.folder)) - {self._newest}:
            older.unlink()
        path = self.folder / f"{self.key}-{number:09}-{_checksum(content)}.safetensors"
        with whole(path) as draft:
            draft.write_bytes(content)
        self._newest = path
        pause = max((time.monotonic() - began) / _MOST_SHARE_OF_TIME, len(content) / _MOST_BYTES_PER_SECOND)
        self._next_time = time.monotonic() + pause

    def _read(self, folder: Path) -> bytes:
        for left in folder.glob(f".{self.key}-*.partial"):
            remove_unless_in_use(left)
        for path in self._files(folder):
            if path.stem.endswith(_checksum(content := path.read_bytes())):
                self._newest = path
                return content
            print(f"The checkpoint {path} is damaged or cut short, so it is not used.", file=sys.stderr)
            path.unlink()
        return b""

    def _files(self, folder: Path) -> list[Path]:
        return sorted(folder.glob(f"{self.key}-*.safetensors"), reverse=True)

    def _from_leader(self, content: bytes) -> bytes:
        if self.workers.count == 1:
            return content
        size = int(self.workers.sum(torch.tensor(len(content) * self.workers.leads, device=self.device)))
        if not size:
            return b""
        part = _as_tensor(content) if self.workers.leads else torch.zeros(size, dtype=torch.uint8)
        return self.workers.sum(part.to(self.device)).cpu().numpy().tobytes()


def _checksum(content: bytes) -> str:
    return f"{zlib.crc32(content):08x}"


def _as_tensor(content: bytes) -> Tensor:
    return torch.frombuffer(bytearray(content), dtype=torch.uint8)
