"""What `mlflow.pyfunc.load_model` calls for a model's folder, whose file MLmodel names this module."""

from pathlib import Path
from typing import Any

import pandas as pd

from rnc.model import Model
from rnc.own_data.predictor import Predictor


class _Flavour:
    def __init__(self, model: Model) -> None:
        self._model = model

    def get_raw_model(self) -> Model:
        return self._model

    def predict(self, rows: Any) -> pd.DataFrame:
        """The columns that `rnc predict` adds, with the index of `rows`."""
        predictor = Predictor(self._model)
        table = predictor.table(predictor.predict(rows))
        return table.set_axis(rows.index) if isinstance(rows, pd.DataFrame) else table


def _load_pyfunc(folder: str) -> _Flavour:
    return _Flavour(Model.load(Path(folder)))
