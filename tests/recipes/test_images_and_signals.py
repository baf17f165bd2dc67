import cv2
import numpy as np
import pytest
import torch

from rnc.errors import UserError
from rnc.model import Model
from rnc.recipes.base import choose, train
from rnc.store import Sample, Store, StoreInfo, write_store
from rnc.subset import Selection
from tests.stores import image_store, signal_store
from tests.training.runs import error_of

ON_CPU = {"device": torch.device("cpu"), "title": "test"}


def store_of(path, draw, n=200, **info):
    """`draw(share, rng)` gives a sample's bytes. Its label is that share, of 100."""
    rng, splits = np.random.default_rng(0), ("train", "train", "val", "test")
    samples = (Sample(str(i), draw(s, rng), (100 * s,), splits[i % 4]) for i, s in enumerate(rng.random(n)))
    write_store(path, StoreInfo(dataset="toy", label_names=("y",), unit="", generated=True, **info), samples)
    return Store(path)


def fitted(store, **wishes):
    chosen = choose(store, budget="cpu", **wishes)
    model, head = train(chosen, store, **ON_CPU)
    return chosen.kept(model.spec.views, head), error_of(model, head, Selection().subset(store, "test"))


def colour_at_the_edge(share, rng):
    """Of a panorama. The paper's views would cut it off, or mirror it onto the other edge, or recolour it."""
    pixels = rng.integers(256, size=(2, 8, 3), dtype=np.uint8).repeat(12, 0).repeat(12, 1)
    pixels[:, :12] = (255 * share, 128, 255 - 255 * share)
    return cv2.imencode(".png", pixels)[1].tobytes()


def peak(share, rng):
    """It stays further from the ends than the network's layers reach."""
    steps = np.arange(600)
    return (
        (3 * np.exp(-(((steps - 200 - 200 * share) / 5) ** 2)) + rng.normal(0, 0.1, 600))
        .astype("<f4")
        .tobytes()
    )


def level_at_the_start(share, rng):
    return np.r_[np.full(3, 6 * share - 3), rng.normal(size=61)].astype("<f4").tobytes()


@pytest.mark.slow
@pytest.mark.parametrize("objective", ["rnc", "l1"])
def test_no_part_of_an_image_and_no_colour_is_lost(tmp_path, objective):
    store = store_of(tmp_path / "s.h5", colour_at_the_edge, modality="image")
    # The median's error is 25.
    assert fitted(store, objective=objective, epochs=30, size=24)[1] < 8


@pytest.mark.slow
def test_validation_drops_crops_that_cut_the_label_off(tmp_path):
    store = store_of(tmp_path / "s.h5", level_at_the_start, modality="signal", signal_shape=(1, 64))
    kept, error = fitted(store, epochs=30)
    assert kept.endswith("on whole windows")
    assert error < 12


@pytest.mark.slow
def test_the_place_of_a_peak_is_learned(tmp_path):
    store = store_of(tmp_path / "s.h5", peak, modality="signal", signal_shape=(1, 600))
    assert fitted(store, epochs=40, size=600)[1] < 10


@pytest.mark.slow
def test_the_order_of_the_views_decides_nothing_and_each_has_its_own_curves(tmp_path):
    store, names = signal_store(tmp_path / "s.h5"), set()
    chosen = choose(store, budget="cpu", epochs=2)
    first, _ = train(chosen, store, curves=lambda values, _: names.update(values), **ON_CPU)
    second, _ = train(
        chosen.model_copy(update={"views": dict(reversed(chosen.views.items()))}), store, **ON_CPU
    )
    torch.testing.assert_close(first.state_dict(), second.state_dict(), rtol=0, atol=0)
    assert {"crops of 115 steps/loss", "whole windows/loss"} <= names


@pytest.mark.slow
def test_a_run_that_is_interrupted_in_its_second_views_ends_the_same(tmp_path, capsys):
    store = signal_store(tmp_path / "s.h5")
    chosen, folder = choose(store, budget="cpu", epochs=3), tmp_path / "checkpoints"
    folder.mkdir()

    def interrupt(values, epoch):
        if "whole windows/loss" in values and epoch == 2:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        train(chosen, store, curves=interrupt, checkpoints=folder, **ON_CPU)
    train(chosen, store, checkpoints=folder, **ON_CPU)[0].save(tmp_path / "model")
    said = capsys.readouterr().err
    assert "steps: continuing after epoch 3 of 3" in said
    assert "windows: continuing after epoch 1 of 3" in said
    resumed, (unbroken, head) = Model.load(tmp_path / "model"), train(chosen, store, **ON_CPU)
    torch.testing.assert_close(resumed.state_dict(), unbroken.state_dict(), rtol=0, atol=0)
    assert resumed.best_head == head


@pytest.mark.parametrize("make", [image_store, signal_store])
def test_l1_differs_only_in_its_objective(tmp_path, make):
    store = make(tmp_path / "s.h5", n=10)
    rnc, l1 = (choose(store, objective=objective).model_dump() for objective in ("rnc", "l1"))
    assert (rnc["run"].pop("objective")["name"], l1["run"].pop("objective")["head"]) == ("rnc", "l1")
    assert rnc == l1


def test_more_samples_get_fewer_epochs_within_limits(tmp_path):
    store = store_of(tmp_path / "s.h5", lambda *_: b"", n=40_000, modality="signal", signal_shape=(1, 64))
    sizes = [Selection(train_size=size) for size in (10, 1000, 2000, 20_000)]
    epochs = [choose(store, budget="cpu", selection=size).run.recipe.epochs for size in sizes]
    assert epochs == [200, pytest.approx(2 * epochs[2], abs=1), epochs[2], 8]


@pytest.mark.parametrize(
    ("steps", "size", "expected"),
    [(100, None, [90, 100]), (100, 40, [40]), (100, 100, [100]), (1, None, [1])],
)
def test_the_lengths_that_a_signal_is_tried_at(tmp_path, steps, size, expected):
    store = signal_store(tmp_path / "s.h5", n=10, shape=(1, steps))
    assert [views.size for views in choose(store, size=size).views.values()] == expected


@pytest.mark.parametrize(
    ("wishes", "message"), [({"size": 129}, "have 128 steps"), ({"encoder": "resnet18"}, "'resnet1d'")]
)
def test_a_wish_that_a_signal_cannot_meet_is_refused(tmp_path, wishes, message):
    with pytest.raises(UserError, match=message):
        choose(signal_store(tmp_path / "s.h5", n=10), **wishes)
