"""RnC for tables, as a scikit-learn estimator."""

import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from numbers import Integral
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
import torch
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, RegressorMixin, TransformerMixin
from sklearn.utils import Tags, check_array, check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from rnc.datasets.table.account import Account
from rnc.datasets.table.features import CONSTANT
from rnc.datasets.table.scratch import scratch_store
from rnc.datasets.table.stores import arrays_to_store
from rnc.errors import UserError
from rnc.evaluation.calibration import calibrate
from rnc.own_data.destination import Destination
from rnc.own_data.predictor import Predictor
from rnc.progress import hide_bars
from rnc.recipes.base import choose, train
from rnc.store import StoreInfo
from rnc.subset import Subset


class RnCRegressor(ClassNamePrefixFeaturesOutMixin, TransformerMixin, RegressorMixin, BaseEstimator):
    """Regression on a table with Rank-N-Contrast, by the recipe of `rnc fit`.

    X is an array or a DataFrame, with numbers, categories and empty cells as they come; it needs no
    scaling. Numbers that stand for categories need the dtype `category`. y has one column or several.
    Bad input raises ValueError.

        model = RnCRegressor().fit(X, y)
        model.predict(X)    # [rows] or [rows, targets], as y was
        model.transform(X)  # [rows, dim] features, ordered by the target

    Parameters
    ----------
    epochs : passes over the training rows. None chooses them from the data.
    objective : "rnc", or "l1" for the same recipe and compute with an L1 loss.
    val_share : the share of the rows that selects the model.
    test_share : the share that is held out to calibrate `predict_interval`.
    random_state : of the split and the training. The same number gives the same model.
    device : where to train, such as "cuda". Prediction runs on the CPU.
    verbose : print which columns are used and what is chosen, and show progress.

    Attributes
    ----------
    model_ : the trained `rnc.model.Model`.
    summary_ : what `verbose` prints.
    """

    def __init__(
        self,
        *,
        epochs: int | None = None,
        objective: str = "rnc",
        val_share: float = 0.15,
        test_share: float = 0.0,
        random_state: int | np.random.RandomState | None = 0,
        device: str = "cpu",
        verbose: bool = False,
    ) -> None:
        self.epochs = epochs
        self.objective = objective
        self.val_share = val_share
        self.test_share = test_share
        self.random_state = random_state
        self.device = device
        self.verbose = verbose

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Rows with the same value in `groups`, and duplicate rows, stay in one split."""
        validate_data(self, X := _table(X, ensure_min_samples=2), y, skip_check_array=True)
        targets = check_array(y, ensure_2d=False, dtype=np.float64, input_name="y", estimator=self)
        self._is_flat = targets.ndim == 1
        if (device := torch.device(self.device)).type == "cuda" and not torch.cuda.is_available():
            raise ValueError(f"device is {self.device!r}, but torch finds no GPU. Use 'cpu'.")
        state = self.random_state
        seed = int(state if isinstance(state, Integral) else check_random_state(state).randint(2**31))
        roles = {"val_share": self.val_share, "test_share": self.test_share, "seed": seed}
        named = pd.DataFrame(y).columns if isinstance(y, pd.Series | pd.DataFrame) else None
        y = pd.DataFrame(targets, columns=named)
        # Training seeds torch's generator, which is the caller's too.
        with _as_value_error(), hide_bars(not self.verbose), torch.random.fork_rng([]):
            store, account = scratch_store(lambda path: arrays_to_store(X, y, path, groups=groups, **roles))
            _warn_of_unused(getattr(self, "feature_names_in_", ()), store.info, account)
            chosen = choose(store, epochs=self.epochs, objective=self.objective, seed=seed)
            self.summary_ = "\n".join([*account.lines(), chosen.description])
            if self.verbose:
                print(self.summary_)
            model = train(chosen, store, device=device, title="RnCRegressor")[0].cpu()
            if len(test := Subset(store, store.indices("test"))):
                calibrate(model, test)
        self.model_, self._n_features_out = model, model.encoder.dim
        return self

    def predict(self, X: Any) -> np.ndarray:
        with self._using(X) as (predictor, rows):
            return self._shaped(predictor.predict(rows))

    def predict_interval(self, X: Any) -> tuple[np.ndarray, np.ndarray]:
        """The lower and upper ends of a 90% conformal interval. It needs a `test_share` above 0."""
        with self._using(X) as (predictor, rows):
            if reason := predictor.why_no_interval():
                raise ValueError(f"{reason} Fit it with a larger test_share.")
            lower, upper = predictor.interval(predictor.predict(rows))
        return self._shaped(lower), self._shaped(upper)

    def transform(self, X: Any) -> np.ndarray:
        with self._using(X) as (predictor, rows):
            return predictor.encode(rows)

    def save(self, folder: str | Path, *, overwrite: bool = False) -> None:
        """Write the folder that `rnc predict` and MLflow load. An array's columns are named x0, x1, ..."""
        check_is_fitted(self)
        with _as_value_error(), Destination(Path(folder), overwrite, "overwrite=True").draft() as draft:
            self.model_.save(draft)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "model_")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = tags.target_tags.multi_output = True
        return tags

    @contextmanager
    def _using(self, X: Any) -> Iterator[tuple[Predictor, Any]]:
        check_is_fitted(self)
        with _as_value_error():
            yield Predictor(self.model_), validate_data(self, _table(X), reset=False, skip_check_array=True)

    def _shaped(self, values: np.ndarray) -> np.ndarray:
        return values[:, 0] if self._is_flat else values


def _table(X: Any, ensure_min_samples: int = 1) -> Any:
    """A DataFrame keeps its columns' types and names."""
    if isinstance(X, pd.DataFrame):
        return X
    return check_array(X, dtype=None, ensure_all_finite="allow-nan", ensure_min_samples=ensure_min_samples)


def _warn_of_unused(names: Iterable[str], info: StoreInfo, account: Account) -> None:
    """A measurement can look like an id, and the estimator prints nothing by default."""
    features, roles = {column.name for column in info.columns}, account.used | account.dropped
    if unused := [f"{n} ({roles[n]})" for n in names if n not in features and roles[n] != CONSTANT]:
        warnings.warn(
            f"Not used as features: {', '.join(unused)}. To use every column, pass X.to_numpy().",
            stacklevel=3,
        )


@contextmanager
def _as_value_error() -> Iterator[None]:
    try:
        yield
    except UserError as error:
        raise ValueError(str(error)) from error
