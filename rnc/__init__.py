"""Rank-N-Contrast: continuous representations for regression."""

from importlib import import_module
from typing import TYPE_CHECKING

# Without the estimator, since `import *` must work with torch alone.
__all__ = ["RnCLoss"]

if TYPE_CHECKING:
    from rnc.estimator import RnCRegressor as RnCRegressor
    from rnc.losses.rnc.criterion import RnCLoss
else:
    # Resolved on first use, so that modules which need no torch do not pay for its import.
    _HOMES = {"RnCLoss": "rnc.losses.rnc.criterion", "RnCRegressor": "rnc.estimator"}

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(_HOMES[name]), name)
