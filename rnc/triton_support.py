"""Whether the project's Triton kernels can run. Where they cannot, plain PyTorch or the CPU does the work."""

import os
from functools import cache

import torch


@cache
def runs_triton(device: torch.device) -> bool:
    if os.environ.get("TRITON_INTERPRET") == "1":
        return True  # Triton's interpreter, which tests use, takes tensors from anywhere.
    if device.type != "cuda" or torch.cuda.get_device_capability(device)[0] < 8:
        return False
    try:
        from triton.runtime import driver

        # This builds a C module, and so fails without a compiler or Python's headers.
        driver.active.get_current_target()
    except Exception:
        return False
    return True
