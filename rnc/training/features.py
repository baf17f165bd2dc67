"""Holding a dataset's features in a bounded amount of memory."""

import math
import tempfile
from collections.abc import Iterable

import numpy as np
import torch
from torch import Tensor

from rnc.errors import UserError

MOST_BYTES_IN_MEMORY = 1 << 30


def collect(parts: Iterable[Tensor], shape: tuple[int, ...], device: torch.device) -> Tensor:
    """The float32 rows of `parts`, in turn, as one tensor of `shape` on `device`.

    A large one is instead a CPU tensor that maps a nameless temporary file, which goes when the tensor does.
    Raises UserError if that file cannot be written.
    """
    size = 4 * math.prod(shape)
    if size <= MOST_BYTES_IN_MEMORY:
        features, row = torch.empty(shape, device=device), 0
        for part in parts:
            features.view(-1, shape[-1])[row : row + len(part)] = part
            row += len(part)
        return features
    try:
        with tempfile.TemporaryFile() as file:
            # Written before it is mapped: through a mapping, a full disk would end the process with a signal.
            file.writelines(part.cpu().numpy().tobytes() for part in parts)
            file.flush()
            return torch.from_numpy(np.memmap(file, np.float32, "r+", shape=shape))
    except OSError as error:
        raise UserError(
            f"{size / 1e9:.1f} GB of features could not be written to {tempfile.gettempdir()} ({error}). "
            "Set TMPDIR to a folder with room for them."
        ) from error
