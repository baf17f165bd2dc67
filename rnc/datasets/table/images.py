"""The images that a column names."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from rnc.datasets.table.account import Account
from rnc.datasets.table.settings import Roles
from rnc.prepare.images import is_deep, stored_image
from rnc.store import ImageFiles, StoreInfo


def describe(column: str, training: Sequence[Path], roles: Roles, account: Account) -> dict[str, Any]:
    """Fields of StoreInfo, from some training images."""
    ranges = []
    for file in training:
        # A damaged file is reported when it is converted.
        with suppress(Exception), Image.open(file) as image:
            if is_deep(image):
                ranges.append(np.nanpercentile(np.asarray(image), [0.1, 99.9]))
    levels = None
    # Sensors use a small part of 16 bits. Among 8-bit images, a deep one keeps its format's range.
    if len(ranges) > len(training) / 2 and (low := np.min(ranges)) < (high := np.max(ranges)):
        levels = (float(low), float(high))
        account.notes.append(
            f"The images have more than 8 bits: {low:g} is taken as black, {high:g} as white."
        )
    account.used[column] = "paths of images"
    return {
        "modality": "image",
        "files": ImageFiles(column=column, stored_size=roles.stored_size, levels=levels),
    }


def read(file: Path, info: StoreInfo) -> list[bytes]:
    assert isinstance(info.files, ImageFiles)
    return [stored_image(file.read_bytes(), info.files.stored_size, levels=info.files.levels, lossless=True)]
