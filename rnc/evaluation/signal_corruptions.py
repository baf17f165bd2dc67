"""Faults of EEG recordings, for signals [channels, time] whose SD is near 1."""

import math

import numpy as np

# TUAB was recorded in the United States.
_MAINS_HZ = 60.0
# At severities 1 to 5.
_STRENGTHS = {
    "noise": (0.1, 0.2, 0.4, 0.8, 1.6),  # SD
    "mains_hum": (0.25, 0.5, 1.0, 2.0, 4.0),  # mean amplitude
    "dropped_channels": (0.1, 0.2, 0.3, 0.4, 0.5),  # share of the channels
    "gain": (1.25, 1.5, 2.0, 3.0, 5.0),  # the largest factor, up or down
}
NAMES = tuple(_STRENGTHS)


def corrupt_signal(signal: np.ndarray, name: str, severity: int, seed: int, *, rate: float) -> np.ndarray:
    """A corrupted copy of float32 `signal` [channels, time], which was sampled at `rate` Hz."""
    strength, random = _STRENGTHS[name][severity - 1], np.random.default_rng(seed)
    channels, steps = signal.shape
    corrupted = signal.copy()
    if name == "noise":
        corrupted += strength * random.standard_normal(signal.shape, np.float32)
    elif name == "mains_hum":
        # All channels pick up the same wave, each as strongly as its electrode's contact allows.
        wave = np.sin(2 * np.pi * (_MAINS_HZ * np.arange(steps) / rate + random.random()))
        corrupted += strength * random.uniform(0.5, 1.5, (channels, 1)) * wave
    elif name == "dropped_channels":
        corrupted[random.permutation(channels)[: math.ceil(strength * channels)]] = 0
    else:
        corrupted *= strength ** random.uniform(-1, 1, (channels, 1))
    return corrupted
