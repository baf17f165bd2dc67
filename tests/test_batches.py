import threading

import numpy as np
import pytest
import torch

from rnc.augment.image import evaluation_pixels, to_inputs
from rnc.augment.settings import ViewSettings
from rnc.batches import TrainingBatches, evaluation_batches
from rnc.errors import UserError
from rnc.loader_threads import ahead
from rnc.subset import Selection
from tests.stores import image_store, signal_store

CPU = torch.device("cpu")
VIEW = ViewSettings(size=16)


@pytest.fixture(scope="module")
def images(tmp_path_factory):
    return Selection().subset(image_store(tmp_path_factory.mktemp("images") / "store.h5", 250, 2), "train")


@pytest.fixture(scope="module")
def signals(tmp_path_factory):
    store = signal_store(tmp_path_factory.mktemp("signals") / "store.h5", 250, 2, shape=(3, 20))
    return Selection().subset(store, "train")


@pytest.fixture(params=["images", "signals"])
def subset(request):
    return request.getfixturevalue(request.param)


def training(subset, settings=VIEW, **changes):
    return TrainingBatches(
        subset, settings, **{"batch_size": 32, "views": 2, "seed": 0, "device": CPU, **changes}
    )


def epoch(batches, number=0):
    return [torch.cat(column) for column in zip(*batches.epoch(number), strict=True)]


def evaluation(subset, settings=VIEW, **options):
    return torch.cat(list(evaluation_batches(subset, settings, CPU, **options)))


def windows(subset):
    return torch.from_numpy(np.array(subset.store.read(subset.indices)).view("<f4").reshape(-1, 3, 20))


def test_an_epoch_has_whole_batches_of_distinct_samples(subset):
    batches = training(subset, views=3)
    inputs, labels, positions = epoch(batches)
    assert len(batches) == 4
    assert inputs.shape[:4] == (128, 3, 3, 16)
    assert (inputs.dtype, labels.dtype) == (torch.float32, torch.float64)
    assert len(positions.unique()) == 128
    assert np.array_equal(labels, subset.labels[positions])


def test_a_small_subset_is_one_batch(subset):
    (batch,) = training(subset, batch_size=999).epoch(0)
    assert sorted(batch.positions.tolist()) == list(range(150))


def test_an_epoch_depends_only_on_its_seed_and_number(subset):
    batches = training(subset)
    first, second = epoch(batches, 0), epoch(batches, 1)
    torch.testing.assert_close(epoch(training(subset), 1), second, rtol=0, atol=0)
    assert not torch.equal(first[2], second[2])
    assert not torch.equal(epoch(training(subset, seed=1), 0)[2], second[2])


def test_the_number_of_threads_changes_nothing(subset, monkeypatch):
    results = []
    for threads in "123":
        monkeypatch.setenv("RNC_LOADER_WORKERS", threads)
        results.append([*epoch(training(subset)), evaluation(subset, augment_seed=0)])
    torch.testing.assert_close(results[1:], [results[0]] * 2, rtol=0, atol=0)


@pytest.mark.parametrize("threads", ["0", "-1", "two"])
def test_a_bad_number_of_threads_is_named(signals, monkeypatch, threads):
    monkeypatch.setenv("RNC_LOADER_WORKERS", threads)
    with pytest.raises(UserError, match=f"RNC_LOADER_WORKERS is '{threads}'"):
        evaluation(signals)


def test_working_ahead_keeps_the_order_and_a_bounded_lead():
    made, in_the_lead = [], threading.Event()

    def make(job):
        made.append(job)
        if job == 2:
            in_the_lead.set()
        return job

    results = ahead(make, range(9), 2)
    assert next(results) == 0
    assert in_the_lead.wait(30)
    assert max(made) == 2
    assert list(results) == list(range(1, 9))


def test_working_ahead_of_the_epoch_changes_nothing_and_leaves_no_threads(signals):
    before, plain, eager = set(threading.enumerate()), training(signals), training(signals)
    eager._loader.works_ahead = True
    for number in (0, 1, 1, 5, 6):
        torch.testing.assert_close(epoch(eager, number), epoch(plain, number), rtol=0, atol=0)
    next(eager.epoch(7))
    torch.testing.assert_close(epoch(eager, 7), epoch(plain, 7), rtol=0, atol=0)
    del eager
    assert set(threading.enumerate()) <= before


def test_without_augmentation_training_sees_each_samples_evaluation_view(subset):
    plain = ViewSettings(size=16, augment=False)
    inputs, _, positions = epoch(training(subset, plain))
    assert torch.equal(inputs, evaluation(subset)[positions, None].expand_as(inputs))
    assert torch.equal(evaluation(subset, plain, augment_seed=0), evaluation(subset))


def test_every_view_of_an_image_differs(images):
    inputs = torch.cat([epoch(training(images), number)[0] for number in range(2)])
    assert len(inputs.flatten(0, 1).unique(dim=0)) == 2 * 128 * 2


def test_a_seed_gives_evaluation_batches_training_views(subset):
    plain, zero, one = (evaluation(subset, augment_seed=seed) for seed in (None, 0, 1))
    assert plain.shape == zero.shape
    assert not torch.equal(plain, zero)
    assert not torch.equal(zero, one)


def test_evaluation_gives_every_image_in_order(images):
    assert torch.equal(
        evaluation(images), to_inputs(evaluation_pixels(images.store.read(images.indices), VIEW))
    )


def test_evaluation_gives_the_centre_of_every_signal(signals):
    assert torch.equal(evaluation(signals), windows(signals)[..., 2:18])
    assert torch.equal(evaluation(signals, ViewSettings(size=20), augment_seed=0), windows(signals))


def test_signal_views_are_independent_crops_from_anywhere_in_the_window(signals):
    inputs, _, positions = epoch(training(signals))
    crops = windows(signals)[positions].unfold(2, 16, 1).transpose(1, 2)
    matches = (inputs[:, :, None] == crops[:, None]).flatten(3).all(3)
    assert matches.any(2).all()
    starts = matches.int().argmax(2)
    assert starts.unique().tolist() == [0, 1, 2, 3, 4]
    assert (starts[:, 0] != starts[:, 1]).float().mean() > 0.6


def test_a_crop_longer_than_the_window_is_refused(signals):
    for use in (training, evaluation):
        with pytest.raises(UserError, match=r"size is 21.*20 steps"):
            use(signals, ViewSettings(size=21))


def test_flips_are_refused_for_directions(tmp_path):
    gaze = Selection().subset(image_store(tmp_path / "store.h5", 10, 2, label_distance="angular"), "train")
    with pytest.raises(UserError, match="flip to 0"):
        training(gaze)
    with pytest.raises(UserError, match="flip to 0"):
        evaluation(gaze, augment_seed=0)
    assert len(evaluation(gaze)) == len(epoch(training(gaze, ViewSettings(size=16, flip=0)))[0]) == 6
