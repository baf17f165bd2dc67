"""What decides a run's weights besides its settings and code. A checkpoint is used only if all are equal."""

import hashlib
import json
from typing import Any

import numpy as np
import torch
from torch import nn

from rnc.device import fast_precision
from rnc.distributed.workers import Workers
from rnc.store import Store


def conditions(
    store: Store, start: nn.Module | None, device: torch.device, workers: Workers
) -> dict[str, Any]:
    """The inputs, and what changes the rounding. The keys are words for a message."""
    on_gpu = device.type == "cuda"
    return {
        "data": store.digest,
        "starting weights": None if start is None else _weights_digest(start),
        "processor": torch.cuda.get_device_name(device)
        if on_gpu
        else torch.backends.cpu.get_cpu_capability(),
        "bfloat16 support": str(fast_precision(device)),
        "number of threads": None if on_gpu else torch.get_num_threads(),
        "number of workers": workers.count,
        "library versions": [torch.__version__, np.__version__],
    }


def key(identity: Any) -> str:
    """A short hash of anything that JSON can hold."""
    return hashlib.sha256(json.dumps(identity, sort_keys=True).encode()).hexdigest()[:16]


def _weights_digest(network: nn.Module) -> str:
    digest = hashlib.sha256()
    for tensor in network.state_dict().values():
        digest.update(tensor.cpu().contiguous().flatten().view(torch.uint8).numpy().data)
    return digest.hexdigest()
