"""The libraries whose version can change what a stage writes."""

import re
import sys
from collections.abc import Iterable, Sequence
from functools import cache
from importlib.metadata import packages_distributions
from pathlib import Path

from rnc.errors import UserError
from stages.freshness import release

REQUIREMENTS = Path("requirements.txt")
# These move, check or show values and compute none, so a new version is no reason to repeat a run.
PLUMBING = {
    *("dvc", "filelock", "h5py", "huggingface_hub", "joblib", "mlflow", "psutil", "pydantic"),
    *("pydantic_core", "requests", "ruamel", "safetensors", "threadpoolctl", "tqdm", "urllib3"),
}
# By imported name, where that is not the one distribution: its own, then those that compute for it.
# torch's pin fixes the NVIDIA libraries.
_DISTRIBUTIONS: dict[str, Sequence[str]] = {
    "PIL": ("pillow",),
    "autoreject": ("autoreject", "mne", "scikit-learn", "scipy"),
    "cv2": ("opencv-python-headless",),
    "imagecorruptions": (
        *("imagecorruptions-imaug", "llvmlite", "numba"),
        *("opencv-python-headless", "pillow", "scikit-image", "scipy"),
    ),
    "mne": ("mne", "scipy"),
    "numba": ("numba", "llvmlite"),
    "sklearn": ("scikit-learn", "scipy"),
}
_providers = cache(packages_distributions)


def read_pins() -> dict[str, str]:
    """Versions by distribution, less a build's label: torch 2.14.1+cpu is 2.14.1."""
    try:
        text = REQUIREMENTS.read_text(encoding="utf-8")
    except OSError as error:
        raise UserError(
            f"Stages follow the versions in {REQUIREMENTS}, which cannot be read: {error}"
        ) from None
    found = re.findall(r"^\s*([\w.-]+)\s*(?:\[.*?\])?\s*==\s*([\w.!]+)", text, re.MULTILINE)
    return {_canonical(name): number for name, number in found}


def versions_of(imported: Iterable[str], pins: dict[str, str]) -> dict[str, str]:
    """For the top-level modules in `imported`, by distribution: "2.14.1", or "2.11.0 (pinned 2.14.1)"."""
    names: list[str] = []
    for module in set(imported) - sys.stdlib_module_names - PLUMBING:
        known = _DISTRIBUTIONS.get(module, [_canonical(module)])
        names += known if known[0] in pins else map(_canonical, _providers().get(module, ()))
    found = {}
    for name in sorted(names):
        if number := release(name) or pins.get(name):
            found[name] = number if pins.get(name, number) == number else f"{number} (pinned {pins[name]})"
    return found


def _canonical(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()
