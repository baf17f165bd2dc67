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

# For images darker or brighter than those looked at.
_HEADROOM = 0.1


def describe(column: str, training: Sequence[Path], roles: Roles, account: Account) -> dict[str, Any]:
    """Fields of StoreInfo, from some training images."""
    ranges = []
    for file in training:
        # A damaged file is reported when it is converted.
        with suppress(Exception), Image.open(file) as image:
            if is_deep(image):
                pixels = np.asarray(image, np.float32)
                pixels = pixels[np.isfinite(pixels)]
                ranges.append((pixels.min(), pixels.max()))
    levels = None
    # Sensors use a small part of their range. Among 8-bit images, a deep one keeps its format's.
    if len(ranges) > len(training) / 2 and (span := float(np.ptp(ranges))) > 0:
        low, high = float(np.min(ranges)), float(np.max(ranges))
        if not 0 <= low < high - 32768 < 32768:
            levels = (low - _HEADROOM * span, high + _HEADROOM * span)
            account.notes.append("Over 8 bits: {:g} is taken as black, and {:g} as white.".format(*levels))
    account.used[column] = "paths of images"
    return {
        "modality": "image",
        "files": ImageFiles(column=column, stored_size=roles.stored_size, levels=levels),
    }


def read(file: Path, info: StoreInfo) -> list[bytes]:
    assert isinstance(info.files, ImageFiles)
    return [stored_image(file.read_bytes(), info.files.stored_size, levels=info.files.levels, lossless=True)]
