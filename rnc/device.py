"""Where and at what precision a network runs."""

import ctypes
import platform

import torch

# From glibc's malloc.h.
_M_TRIM_THRESHOLD, _M_MMAP_MAX = -1, -4


def choose_device() -> torch.device:
    """The current GPU if there is one, otherwise the CPU. Also tunes this process for running networks."""
    _reuse_freed_memory()
    if torch.cuda.is_available():
        # So that a run repeats bit for bit. A user's encoder may have a layer with no such algorithm.
        torch.use_deterministic_algorithms(True, warn_only=True)
        torch.utils.deterministic.fill_uninitialized_memory = False  # type: ignore[attr-defined]
        return torch.device("cuda", torch.cuda.current_device())
    return torch.device("cpu")


def fast_precision(device: torch.device) -> torch.dtype:
    """bfloat16 where the hardware computes in it, otherwise float32: emulating it is slower."""
    if device.type == "cuda":
        native = torch.cuda.get_device_capability(device)[0] >= 8
    else:
        native = device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()
    return torch.bfloat16 if native else torch.float32


def _reuse_freed_memory() -> None:
    """By default glibc hands large blocks back to the system, and each step faults their pages in anew."""
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(_M_MMAP_MAX, 0)
        libc.mallopt(_M_TRIM_THRESHOLD, -1)
