"""A model as a function of a user's rows."""

import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from rnc.conformal import FEWEST_GROUPS
from rnc.datasets.table.settings import Spelling
from rnc.datasets.table.sheet import frame_sheet, read_sheet
from rnc.datasets.table.stores import Inputs, file_to_inputs, frame_to_inputs
from rnc.errors import UserError
from rnc.metrics import group_means
from rnc.model import Model
from rnc.own_data.inputs import input_info
from rnc.settings import check_name
from rnc.store import Store
from rnc.subset import Subset

Readout = Callable[[Tensor], np.ndarray]
# These bound the memory.
_SAMPLES_AT_ONCE, _CELLS_AT_ONCE = 1 << 12, 1 << 15
# Where targets are whole numbers, many errors equal the radius, and rounding must not put them outside.
_ROUNDING = 1 + 1e-6


class Predictor:
    """Results are [rows, k], with NaN for a row whose file is unreadable. A recording's windows are averaged.

    Raises UserError unless the model has the head. The default is the one that validation preferred.
    """

    def __init__(self, model: Model, head: str | None = None) -> None:
        if not model.heads:
            raise UserError("This model is an encoder without a head, so it cannot predict. Name another.")
        self._head = head or model.best_head or next(iter(model.heads))
        check_name(self._head, model.heads, "head")
        self._model, self._calibration = model, model.calibrations.get(self._head)
        self.radii = self._calibration.radii if self._calibration else None

    def predict_file(self, path: Path, spelling: Spelling, column: str | None) -> tuple[Inputs, np.ndarray]:
        info = input_info(self._model.spec, column, lambda: read_sheet(path, [column or ""], spelling))
        inputs = file_to_inputs(path, info, spelling)
        return inputs, self._by_row(inputs, self._predict)

    def predict(self, frame: Any) -> np.ndarray:
        return self._of_frame(frame, self._predict)

    def encode(self, frame: Any) -> np.ndarray:
        return self._of_frame(frame, lambda features: features.cpu().numpy())

    def interval(self, predictions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The lower and upper ends. They are NaN where `why_no_interval` gives a reason."""
        radii = np.array(self.radii or np.nan) * _ROUNDING
        return predictions - radii, predictions + radii

    def why_no_interval(self) -> str | None:
        if not self._calibration:
            return "The model has no interval: no rows were held out to calibrate one."
        if not self.radii:
            return (
                f"The model has no interval: that takes {FEWEST_GROUPS} independent held-out rows or groups, "
                f"and it had {self._calibration.groups}."
            )
        return None

    def table(self, predictions: np.ndarray) -> pd.DataFrame:
        """The columns prediction, lower and upper. With several targets, each ends in `_` and its target."""
        names, (lower, upper) = self._model.spec.info.label_names, self.interval(predictions)
        return pd.DataFrame(
            {
                f"{part}_{name}" if len(names) > 1 else part: values[:, i]
                for i, name in enumerate(names)
                for part, values in {"prediction": predictions, "lower": lower, "upper": upper}.items()
            }
        )

    def _predict(self, features: Tensor) -> np.ndarray:
        return self._model.predict(features, self._head)

    def _of_frame(self, frame: Any, read: Readout) -> np.ndarray:
        info = input_info(self._model.spec, None, lambda: frame_sheet(frame))
        inputs = frame_to_inputs(frame, info)
        for line in inputs.notes:
            warnings.warn(line, stacklevel=4)
        return self._by_row(inputs, read)

    def _by_row(self, inputs: Inputs, read: Readout) -> np.ndarray:
        values = np.concatenate([read(features) for features in self._features(inputs.samples)])
        if isinstance(inputs.samples, np.ndarray):
            return values.astype(np.float64, copy=False)
        result = np.full((len(inputs.sheet), values.shape[1]), np.nan)
        result[np.unique(inputs.rows)] = group_means(values, inputs.rows)
        return result

    def _features(self, samples: Store | np.ndarray) -> Iterator[Tensor]:
        if isinstance(samples, np.ndarray):
            rows = min(_CELLS_AT_ONCE // samples.shape[1] + 1, _SAMPLES_AT_ONCE)
            return map(self._model.encode, torch.from_numpy(samples).split(rows))
        parts = torch.arange(len(samples)).split(_SAMPLES_AT_ONCE)
        return (self._model.features(Subset(samples, part.numpy())) for part in parts)
