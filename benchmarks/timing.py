"""Side-by-side timing, and the device that it runs on."""

import platform
import re
import time
from collections.abc import Callable, Mapping
from pathlib import Path

import torch

from rnc.errors import UserError

CPU = torch.device("cpu")
DEVICES = ("cpu", "cuda")


def clock(device: torch.device) -> float:
    """Seconds, read once `device` has done all that was queued on it."""
    torch.get_device_module(device).synchronize(device)
    return time.perf_counter()


def best_times(
    jobs: Mapping[str, Callable[[], object]], seconds: float, rounds: int = 3, device: torch.device = CPU
) -> dict[str, float]:
    """Each job's fastest time in seconds.

    The jobs take turns, so that a busy spell slows them all, for at least `seconds` and `rounds`.
    """
    best = dict.fromkeys(jobs, float("inf"))
    deadline = time.perf_counter() + seconds
    while rounds > 0 or time.perf_counter() < deadline:
        rounds -= 1
        for name, job in jobs.items():
            start = clock(device)
            job()
            best[name] = min(best[name], clock(device) - start)
    return best


def named_device(name: str | None) -> torch.device:
    """One of DEVICES, or without a name the GPU if there is one."""
    if name == "cpu" or (name is None and not torch.cuda.is_available()):
        return CPU
    if not torch.cuda.is_available():
        raise UserError("PyTorch finds no CUDA device. Use --device cpu, or a machine with a GPU.")
    return torch.device("cuda", torch.cuda.current_device())


def hardware(device: torch.device) -> str:
    table = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.+)", table.read_text() if table.exists() else "")
    host = f"{model[1] if model else platform.machine()}, {torch.get_num_threads()} CPU threads"
    gpu = f"{torch.cuda.get_device_name(device)}, " if device.type == "cuda" else ""
    return f"{gpu}{host}, torch {torch.__version__}"
