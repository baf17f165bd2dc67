import pytest
from pydantic import ValidationError

from tests.datasets.tuab.corpus import settings


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"low_hz": 50}, "below high_hz"),
        ({"sampling_rate": 64}, "half the sampling_rate"),
        ({"window_seconds": 9.9951}, "whole number"),
        ({"max_seconds": 40}, "hold 5 windows"),
        ({"val_share": 0.5, "test_share": 0.5}, "to train on"),
        ({"channels": ["Cz", "EEG CZ-REF"]}, "twice"),
        ({"channels": ["Cz"], "autoreject": False}, "average reference of one"),
        ({"channels": ["Cz", "Pz"]}, "at least 5"),
        ({"autoreject_interpolate": [8], "autoreject_consensus": [0.2]}, "more channels"),
    ],
)
def test_settings_that_cannot_work_are_refused(changes, message):
    with pytest.raises(ValidationError, match=message):
        settings(**changes)
