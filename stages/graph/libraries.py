"""The pinned libraries whose version can change what a stage writes."""

import re
import sys
from collections.abc import Iterable, Sequence
from functools import cache
from importlib.metadata import packages_distributions, version
from pathlib import Path

from rnc.errors import UserError

REQUIREMENTS = Path("requirements.txt")
# These move, check or show values and compute none, so a new version is no reason to repeat a run.
PLUMBING = {
    *(
        "dvc",
        "filelock",
        "h5py",
        "huggingface_hub",
        "joblib",
        "mlflow",
        "psutil",
        "pydantic",
        "pydantic_core",
    ),
    *("requests", "ruamel", "safetensors", "threadpoolctl", "tqdm", "urllib3"),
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


def pins_of(imported: Iterable[str], pins: dict[str, str]) -> dict[str, str]:
    """For the top-level modules in `imported`. One that has no pin counts with its installed version."""
    found: dict[str, str] = {}
    for module in set(imported) - sys.stdlib_module_names - PLUMBING:
        names = _DISTRIBUTIONS.get(module, [_canonical(module)])
        if names[0] not in pins:
            names = list(map(_canonical, _providers().get(module, ())))
        found |= {name: pins.get(name) or version(name).partition("+")[0] for name in names}
    return dict(sorted(found.items()))


def _canonical(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()
