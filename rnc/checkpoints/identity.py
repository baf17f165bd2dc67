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
    """The keys are words for a message. The model of GPU or CPU is left out, so that a job may be moved."""
    return {
        "data": store.digest,
        "starting weights": None if start is None else _weights_digest(start),
        "kind of device": device.type,
        "bfloat16 support": str(fast_precision(device)),
        "number of threads": None if device.type == "cuda" else torch.get_num_threads(),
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
