import io

import numpy as np
import pytest
from PIL import Image
from scipy import stats
from scipy.spatial.distance import pdist
from sklearn.manifold import trustworthiness

from rnc.evaluation import geometry
from rnc.evaluation.embedding import embed
from rnc.evaluation.entries import Entry
from rnc.evaluation.geometry import probe
from rnc.store import SPLITS, Sample, Store, StoreInfo, write_store
from rnc.subset import Selection
from tests.evaluation.saved import CPU, encoder_inputs, save_model
from tests.stores import image_store


def entry(study, seed=0):
    return Entry(study=study, method="l1", seed=seed, model="m")


def plain_store(path, n=150):
    """Plain frames whose red is the temperature, whose green is the camera and whose blue is neither."""
    rng = np.random.default_rng(0)

    def sample(i):
        temperature, camera, file = rng.integers(256), rng.integers(2), io.BytesIO()
        Image.new("RGB", (16, 16), (temperature, 255 * camera, 128)).save(file, "PNG")
        groups = {"camera": ("Malmö", "Oslo")[camera]}
        return Sample(str(i), file.getvalue(), (temperature,), SPLITS[i % 3], groups)

    info = StoreInfo(dataset="toy", modality="image", label_names=("temperature",), unit="C", generated=True)
    write_store(path, info, map(sample, range(n)))
    return Store(path)


@pytest.mark.parametrize("sees_green", [False, True])
def test_a_model_that_is_blind_to_the_camera_is_ordered_and_not_spurious(tmp_path, sees_green):
    store = plain_store(tmp_path / "store.h5")
    model = save_model(tmp_path / "m", store, size=16)
    next(model.encoder.parameters()).data[:, 1] *= 3 * sees_green
    model.save(tmp_path / "m")
    ordered, camera = probe(store, tmp_path, [entry("ordinality"), entry("spurious")], CPU).by_key.values()
    if sees_green:
        assert ordered.metrics["spearman"] < 0.6 and camera.metrics["camera_excess"] > 0.3
    else:
        assert ordered.metrics["spearman"] > 0.8 and abs(camera.metrics["camera_excess"]) < 0.15
    names = [name.decode() for name in camera.arrays["camera_names"][camera.arrays["cameras"]]]
    assert names == list(Selection().subset(store, "test").group("camera"))


def test_the_lowest_seed_gets_the_figures_and_reruns_are_identical(tmp_path):
    store = image_store(tmp_path / "store.h5", labels=2, label_distance="angular", dependent_group="day")
    save_model(tmp_path / "m", store)
    entries = [entry(study, seed) for study in ("ordinality", "spurious") for seed in (2, 1)]
    with encoder_inputs() as seen:
        findings = probe(store, tmp_path, entries, CPU)
    assert [sum(map(len, batches)) for batches in seen.values()] == [len(store)]
    shapes = {
        (k.study, k.seed): {n: a.shape for n, a in f.arrays.items()} for k, f in findings.by_key.items()
    }
    draws, errors = {"spearman_draws": (2000,), "groups": (20,)}, {"errors": (20,), "groups": (20,)}
    figure = {"embedding": (20, 2), "labels": (20, 2)}
    assert shapes == {
        ("ordinality", 2): draws,
        ("ordinality", 1): draws | figure | {"similarity": (20, 20)},
        ("spurious", 2): errors,
        ("spurious", 1): errors | figure | {"cameras": (20,), "camera_names": (3,)},
    }
    findings.save(tmp_path / "first.h5")
    probe(store, tmp_path, entries, CPU).save(tmp_path / "second.h5")
    assert (tmp_path / "first.h5").read_bytes() == (tmp_path / "second.h5").read_bytes()


def test_a_large_test_set_is_thinned_alike_for_both_studies(tmp_path, monkeypatch):
    monkeypatch.setattr(geometry, "MAX_PAIRED", 12)
    store = plain_store(tmp_path / "store.h5")
    save_model(tmp_path / "m", store, size=16)
    ordered, camera = probe(store, tmp_path, [entry("ordinality"), entry("spurious")], CPU).by_key.values()
    assert len(ordered.arrays["labels"]) == len(camera.arrays["cameras"]) == 12
    assert np.array_equal(ordered.arrays["labels"], camera.arrays["labels"])
    assert len(camera.arrays["errors"]) == 50


@pytest.mark.parametrize("dimensions", [1, 2])
def test_the_map_keeps_a_line_or_a_sheet(dimensions):
    rng = np.random.default_rng(0)
    labels = rng.uniform(size=(80, dimensions))
    points = embed(labels @ np.linalg.qr(rng.normal(size=(16, dimensions)))[0].T)
    assert trustworthiness(labels, points) > 0.97
    assert stats.spearmanr(pdist(labels), pdist(points))[0] > 0.9


def test_collapsed_features_map_to_one_point():
    assert np.array_equal(embed(np.ones((5, 8))), np.zeros((5, 2)))
