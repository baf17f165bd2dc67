import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from rnc.errors import UserError
from rnc.evaluation.corrupted_views import Corruptions
from rnc.store import StoreInfo

IMAGES = StoreInfo(dataset="toy", modality="image", label_names=("age",), unit="years")


@pytest.mark.slow
def test_a_sample_is_corrupted_alike_whatever_the_workers_and_the_batch():
    corruptions = Corruptions.for_store(IMAGES)
    views = np.random.default_rng(0).integers(0, 256, (1, 32, 32, 3), np.uint8).repeat(2, 0)
    together = list(corruptions.versions(views, np.array([4, 9]), workers=2, wait=False))
    alone = list(corruptions.versions(views[1:], np.array([9]), workers=1))
    assert len(together) == len(corruptions.settings) == 96
    assert np.array_equal(np.array(together)[:, 1:], alone)
    for name in ("gaussian_noise", "impulse_noise", "glass_blur", "frost"):
        first, second = together[corruptions.settings.index(f"{name}:3")]
        assert not np.array_equal(first, second)


def test_no_seed_is_used_twice():
    corruptions = replace(
        Corruptions.for_store(IMAGES), corrupt=lambda view, name, severity, seed: np.array(seed)
    )
    _, *seeds = corruptions.versions(np.zeros(10), np.arange(10), workers=1)
    assert len(np.unique(seeds)) == 10 * 95


def test_workers_need_no_torch():
    modules = "rnc.evaluation.corrupted_views, rnc.evaluation.image_corruptions"
    subprocess.run(
        [sys.executable, "-c", f"import sys, {modules}; assert 'torch' not in sys.modules"], check=True
    )


def test_signals_need_a_sampling_rate():
    with pytest.raises(UserError, match="sampling rate"):
        Corruptions.for_store(IMAGES.model_copy(update={"modality": "signal"}))
