"""Keeping a finished job's checkpoints until dvc.lock records its output.

Before that, a kill or a full disk makes the next run delete the output, and only they can bring it back.
"""

import hashlib
import json
import os
import shutil
from pathlib import Path

from rnc.files import remove_unless_in_use
from stages.job import Job

_LOCK = Path("dvc.lock")


def retire(checkpoints: Path, output: Path) -> None:
    """Leave a receipt for `remove_recorded`. A stage that is run by hand has nothing to wait for."""
    if "DVC_STAGE" in os.environ:
        (checkpoints / f"{_checksum(output)}.receipt").touch()
    else:
        shutil.rmtree(checkpoints, ignore_errors=True)


def remove_recorded(job: Job) -> None:
    """The checkpoints of the profile's earlier jobs."""
    for receipt in list(job.checkpoints.glob("*/*.receipt")):
        if _LOCK.exists() and receipt.stem.encode() in _LOCK.read_bytes():
            remove_unless_in_use(receipt.parent)


def _checksum(path: Path) -> str:
    """DVC's, of a file or of a folder of files."""
    if path.is_dir():
        listing = [{"md5": _checksum(file), "relpath": file.name} for file in sorted(path.iterdir())]
        return hashlib.md5(json.dumps(listing).encode(), usedforsecurity=False).hexdigest()
    return hashlib.md5(path.read_bytes(), usedforsecurity=False).hexdigest()
