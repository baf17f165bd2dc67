"""What each of several stages that run side by side may use."""

import os
import subprocess
import sys

from joblib import cpu_count

# In a process of its own, so that this one holds neither torch nor a GPU.
_COUNT_GPUS = "import torch; print(torch.cuda.device_count())"


def slot_environments(jobs: int) -> list[dict[str, str]]:
    """For each slot: a share of the cores, and one of the GPUs in turn."""
    environment = {"OMP_NUM_THREADS": str(max(cpu_count() // jobs, 1)), **os.environ}
    gpus = _gpus()
    return [
        environment | ({"CUDA_VISIBLE_DEVICES": gpus[n % len(gpus)]} if gpus else {}) for n in range(jobs)
    ]


def _gpus() -> list[str]:
    if (listed := os.environ.get("CUDA_VISIBLE_DEVICES")) is not None:
        return listed.split(",")
    if os.environ.get("RNC_LAUNCHER"):
        return []  # It spreads each run over all of them.
    count = subprocess.run([sys.executable, "-c", _COUNT_GPUS], capture_output=True, text=True).stdout
    return [str(number) for number in range(int(count or 0))]
