"""How a model does on rows that neither trained nor selected it, in words."""

from collections.abc import Iterator, Sequence

import numpy as np

from rnc.conformal import PERCENT
from rnc.evaluation.units import unit_groups
from rnc.metrics import r2
from rnc.report.intervals import Interval, interval, over_groups
from rnc.report.names import counted
from rnc.subset import Selection, Subset


def describe(
    test: Subset, predictions: np.ndarray, radii: Sequence[float] | None, baseline: np.ndarray | None
) -> Iterator[str]:
    """`predictions`, and those of the L1 `baseline`, are [scored units of `test`, k]."""
    train = Selection().subset(test.store, "train")
    medians = np.median(train.scored(train.labels), axis=0)
    labels, groups = test.scored(test.labels), unit_groups(test)
    count = len(np.unique(groups))
    rows = counted(len(labels), "row") + (f" in {counted(count, 'group')}" if count < len(labels) else "")
    yield f"Held out: {rows}, which neither trained nor selected the model."
    for i, name in enumerate(test.store.info.label_names):
        errors, of_median = (np.abs(x - labels[:, i]) for x in (predictions[:, i], medians[i]))
        yield f"{name}: held-out MAE {_short(errors)}; the training median's MAE {_short(of_median)}"
        if not np.isnan(explained := r2(predictions[:, [i]], labels[:, [i]])):
            yield f"  R2: {explained:.3f}"
        if radii:
            yield f"  {PERCENT}% interval: the prediction +/- {_short(radii[i])}"
        if baseline is not None:
            of_l1 = np.abs(baseline[:, i] - labels[:, i])
            ends = _interval(errors - of_l1, groups)
            doubt = f" (95% interval {ends.low:+.3g} to {ends.high:+.3g}, for this one seed)" if ends else ""
            yield f"  L1 baseline with the same compute: MAE {_short(of_l1)}"
            yield f"  RnC minus L1: {(errors - of_l1).mean():+.3g}{doubt}"
        if not (gain := _interval(of_median - errors, groups)) or gain.sign < 1:
            yield "  These rows do not show that the model is better than the median."


def _short(values: np.ndarray | float) -> str:
    """Their mean to four digits: 51460, not 5.146e+04."""
    return f"{float(f'{np.mean(values):.4g}'):g}"


def _interval(differences: np.ndarray, groups: np.ndarray) -> Interval | None:
    spread = over_groups(differences, groups)
    return interval(differences.mean(), spread) if spread else None
