import numpy as np
import pytest

from rnc.errors import UserError
from rnc.evaluation.spurious import spurious
from rnc.store import SPLITS, Sample, Store, StoreInfo, write_store
from rnc.subset import Selection

INFO = StoreInfo(dataset="toy", modality="image", label_names=("temperature",), unit="C", generated=True)
N = 1200


def measure(tmp_path, cameras, temperatures, features):
    samples = (
        Sample(str(i), b"0", (temperatures[i],), SPLITS[i % 3], {"camera": str(cameras[i])}) for i in range(N)
    )
    write_store(tmp_path / "store.h5", INFO, samples)
    subsets = {split: Selection().subset(Store(tmp_path / "store.h5"), split) for split in SPLITS}
    return spurious({split: features[subset.indices] for split, subset in subsets.items()}, subsets)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def climates(rng):
    """Three cameras whose mean temperatures are one SD apart: at best, 59% can be told from that."""
    cameras = rng.integers(3, size=N)
    return cameras, 8 * (cameras + rng.normal(size=N))


def curved(temperatures, rng):
    return np.tanh(temperatures[:, None] / 8 * rng.normal(size=32) + rng.normal(size=32))


def test_features_of_the_temperature_alone_have_no_excess(tmp_path, rng, climates):
    metrics = measure(tmp_path, *climates, curved(climates[1], rng)).metrics
    assert metrics["camera_accuracy"] == pytest.approx(0.59, abs=0.06)
    assert metrics["camera_accuracy_from_label"] == pytest.approx(0.59, abs=0.06)
    assert abs(metrics["camera_excess"]) < 0.03


def test_nor_when_the_camera_is_a_curved_function_of_the_temperature(tmp_path, rng):
    temperatures = rng.uniform(-10, 30, N)
    metrics = measure(tmp_path, abs(temperatures - 10) > 10, temperatures, curved(temperatures, rng)).metrics
    assert metrics["camera_accuracy"] > 0.95
    assert abs(metrics["camera_excess"]) < 0.03


def test_features_that_hold_the_camera_have_a_large_excess(tmp_path, rng, climates):
    cameras, temperatures = climates
    features = np.hstack([curved(temperatures, rng), np.eye(3)[cameras] + rng.normal(0, 0.1, (N, 3))])
    finding = measure(tmp_path, *climates, features)
    assert finding.metrics["camera_accuracy"] > 0.99
    assert finding.metrics["camera_excess"] == pytest.approx(1 - 0.59, abs=0.06)
    assert finding.arrays["errors"].mean() == finding.metrics["camera_excess"]
    assert finding.arrays["errors"].shape == finding.arrays["groups"].shape == (N // 3,)


@pytest.mark.parametrize("spread", [0, 1])
def test_useless_features_read_the_camera_by_chance(tmp_path, rng, climates, spread):
    metrics = measure(tmp_path, *climates, rng.normal(0, spread, (N, 128))).metrics
    assert metrics["camera_accuracy"] == pytest.approx(1 / 3, abs=0.07)
    assert abs(metrics["camera_excess"]) < 0.03


@pytest.mark.parametrize("cameras", [np.zeros(N), np.arange(N) % 6], ids=["one camera", "split by camera"])
def test_cameras_that_cannot_be_learned_are_refused(tmp_path, rng, cameras):
    with pytest.raises(UserError, match="at least two training cameras"):
        measure(tmp_path, cameras, rng.normal(size=N), rng.normal(size=(N, 4)))
