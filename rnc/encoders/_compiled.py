"""Running a Numba kernel on tensors, with torch's number of threads."""

from collections.abc import Callable

import numba
import torch
from torch import Tensor


def channels_last(maps: Tensor) -> Tensor:
    return maps.movedim(1, -1).contiguous()


def run(kernel: Callable[..., None], *tensors: Tensor | None) -> None:
    """NumPy has no bfloat16, so the kernel gets its bits."""
    threads = torch.get_num_threads()
    numba.set_num_threads(min(threads, numba.config.NUMBA_NUM_THREADS))  # type: ignore[attr-defined]
    if torch.get_num_threads() != threads:
        torch.set_num_threads(threads)  # Numba resets the OpenMP pool that the two share when it starts.
    bits = (t.view(torch.uint16) if t is not None and t.dtype == torch.bfloat16 else t for t in tensors)
    kernel(*(None if t is None else t.detach().numpy() for t in bits))
