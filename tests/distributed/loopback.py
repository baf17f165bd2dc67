"""Starting two workers that talk through gloo on this machine's loopback interface."""

import os
import shlex
import sys
from pathlib import Path

TORCHRUN = [str(Path(sys.executable).with_name("torchrun"))]
TORCHRUN += shlex.split("--standalone --local-addr 127.0.0.1 --nproc-per-node 2")
TIMEOUT = 600


def environment(**extra):
    inherited = {k: v for k, v in os.environ.items() if not k.startswith(("MLFLOW_", "DVC_", "RNC_"))}
    return inherited | {
        "PYTHONPATH": str(Path(__file__).parents[2]),
        "OMP_NUM_THREADS": "1",
        "CUDA_VISIBLE_DEVICES": "",
        "GLOO_SOCKET_IFNAME": "lo0" if sys.platform == "darwin" else "lo",
        **extra,
    }
