"""How well the camera can be read from features, beyond what the label tells about it."""

import warnings
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import SplineTransformer, StandardScaler
from threadpoolctl import threadpool_limits

from rnc.errors import UserError
from rnc.evaluation.findings import Finding
from rnc.evaluation.units import sample_groups
from rnc.store import Split
from rnc.subset import Subset

CAMERA = "camera"
# scikit-learn's C. Each fit starts from the one before.
_INVERSE_PENALTIES = (0.01, 0.1, 1.0, 10.0, 100.0, 1e3, 1e4)
_KNOTS = 12
_ITERATIONS = 200

BySplit = Mapping[Split, np.ndarray]


class _Probe(NamedTuple):
    # Brier's score on validation: a steadier guide than accuracy, and finite for an unknown camera.
    val_loss: float
    test_hits: np.ndarray


def spurious(features: BySplit, subsets: Mapping[Split, Subset]) -> Finding:
    """Fit probes on "train", choose their penalties on "val" and score them on "test".

    Raises UserError when the training samples have one camera, or none of the test cameras.
    """
    cameras = {split: subset.group(CAMERA) for split, subset in subsets.items()}
    known = set(cameras["train"])
    if len(known) < 2 or known.isdisjoint(cameras["test"]):
        raise UserError(
            "The spurious study needs at least two training cameras, which also give test samples. "
            f"{subsets['test'].store.info.dataset} trains on {sorted(known)} and tests on "
            f"{sorted(set(cameras['test']))}. Add cameras, or split within each."
        )
    # A straight line in the label would credit any curved function of it to the camera.
    splines = SplineTransformer(n_knots=_KNOTS).fit(subsets["train"].labels)
    label = {split: splines.transform(subset.labels) for split, subset in subsets.items()}
    scaler = StandardScaler().fit(features["train"])
    scaled = {split: scaler.transform(values) for split, values in features.items()}
    # Each block gets a total variance of 1, so that one penalty suits both.
    label_spread, feature_spread = (np.sqrt(x["train"].var(0).sum()) or 1.0 for x in (label, scaled))
    label = {split: values / label_spread for split, values in label.items()}
    scaled = {split: values / feature_spread for split, values in scaled.items()}
    both = {split: np.hstack([label[split], scaled[split]]) for split in label}

    # The fits alternate between several libraries' thread pools, which stall each other.
    with threadpool_limits(1):
        from_label = _best(*_probes(label, cameras))
        from_features = _best(*_probes(scaled, cameras))
        # Ignoring the features is one way to use them, so useless ones do not count against the label.
        from_both = _best(from_label, *_probes(both, cameras))
    excess = from_both.test_hits - from_label.test_hits
    return Finding(
        {
            "camera_accuracy": float(from_features.test_hits.mean()),
            "camera_accuracy_from_label": float(from_label.test_hits.mean()),
            "camera_excess": float(excess.mean()),
        },
        {"errors": excess, "groups": sample_groups(subsets["test"])},
    )


def _probes(inputs: BySplit, cameras: BySplit) -> Iterator[_Probe]:
    classifier = LogisticRegression(max_iter=_ITERATIONS, warm_start=True)
    for inverse_penalty in _INVERSE_PENALTIES:
        with warnings.catch_warnings():
            # A fit that stops early is still a candidate, and validation judges it.
            warnings.simplefilter("ignore", ConvergenceWarning)
            classifier.set_params(C=inverse_penalty).fit(inputs["train"], cameras["train"])
        hits = classifier.predict(inputs["test"]) == cameras["test"]
        misses = classifier.predict_proba(inputs["val"]) - (cameras["val"][:, None] == classifier.classes_)
        yield _Probe(np.square(misses).mean(), hits.astype(np.float64))


def _best(*probes: _Probe) -> _Probe:
    return min(probes, key=lambda probe: probe.val_loss)
