from itertools import pairwise

import numpy as np
import pytest
from scipy.signal import periodogram

from rnc.evaluation.signal_corruptions import NAMES, corrupt_signal

SIGNAL = np.random.default_rng(0).standard_normal((21, 1000), np.float32)
SIGNAL.flags.writeable = False


def corrupt(name, severity, seed=1, rate=200.0):
    return corrupt_signal(SIGNAL, name, severity, seed, rate=rate)


@pytest.mark.parametrize("name", NAMES)
def test_each_type_follows_its_seed_and_grows_with_severity(name):
    assert corrupt(name, 3).dtype == np.float32
    assert np.array_equal(corrupt(name, 3), corrupt(name, 3))
    assert not np.array_equal(corrupt(name, 3), corrupt(name, 3, seed=2))
    changes = [0, *((corrupt(name, severity) - SIGNAL).std() for severity in range(1, 6))]
    assert all(a < b for a, b in pairwise(changes))


@pytest.mark.parametrize(("rate", "peak"), [(200.0, 60), (500.0, 60), (100.0, 40)])
def test_hum_is_at_the_mains_frequency_or_its_alias(rate, peak):
    frequencies, power = periodogram(corrupt("mains_hum", 3, rate=rate) - SIGNAL, rate)
    assert frequencies[power.argmax(1)] == pytest.approx(peak)


def test_whole_channels_are_dropped_and_the_rest_untouched():
    for severity, count in enumerate([3, 5, 7, 9, 11], 1):
        corrupted = corrupt("dropped_channels", severity)
        kept = corrupted.any(1)
        assert (~kept).sum() == count
        assert np.array_equal(corrupted[kept], SIGNAL[kept])


def test_gain_is_one_factor_per_channel():
    factors = corrupt("gain", 3) / SIGNAL
    assert factors.std(1).max() < 1e-5
    assert 0.5 <= factors.min() < 0.8 and 1.25 < factors.max() <= 2
