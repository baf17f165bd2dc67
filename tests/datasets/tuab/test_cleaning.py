import mne
import numpy as np
import pytest
from autoreject import AutoReject
from autoreject.autoreject import _thresh_cv_loss
from scipy.signal import detrend, periodogram
from sklearn.model_selection import StratifiedShuffleSplit

from rnc.datasets.tuab import rejection
from rnc.datasets.tuab.card import frequencies
from rnc.datasets.tuab.miniature import eeg
from rnc.datasets.tuab.settings import CHANNELS
from tests.datasets.tuab.corpus import add, convert, noise, overwrite, settings

RATE = 250
UNTOUCHED = {"low_hz": None, "high_hz": None, "autoreject": False, "average_reference": False}
C3, O1 = CHANNELS.index("C3"), CHANNELS.index("O1")


def amplitude(windows, hertz, rate=200):
    time = np.arange(windows.shape[-1]) / rate
    return 2 * np.abs((windows * np.exp(-2j * np.pi * hertz * time)).mean(-1))


def rms(values):
    return np.sqrt(np.mean(np.square(values)))


@pytest.fixture(scope="module")
def planted(tmp_path_factory):
    """A 10 Hz rhythm in a smooth field; then drift, hum, a dead C3, a burst in O1 and one everywhere."""
    random, time = np.random.default_rng(0), np.arange(200 * RATE) / RATE
    positions = mne.channels.make_standard_montage("colin27_1005").get_positions()["ch_pos"]
    field = np.array([positions[name] for name in CHANNELS]) / 0.1
    sources = random.normal(0, 8, (3, len(time)))
    # Its phase differs from window to window, as a real rhythm's does.
    sources[1] += 20 * np.sin(2 * np.pi * 10.013 * time)
    pure = field @ sources + random.normal(0, 1, (21, len(time)))

    dirty = pure + random.normal(0, 300, (21, 1)) * (time / 200 + np.sin(2 * np.pi * 0.01 * time))
    dirty += random.uniform(10, 30, (21, 1)) * np.sin(2 * np.pi * 70 * time)
    dirty[C3] = 37
    dirty[O1, 54 * RATE : 55 * RATE] += random.normal(0, 400, RATE)
    dirty[:, 124 * RATE : 125 * RATE] += random.normal(0, 400, (21, RATE))
    folder = tmp_path_factory.mktemp("planted")
    add(folder, "a_s001", signals=dict(zip(CHANNELS, dirty, strict=True)), rate=RATE)

    truth = mne.filter.resample(
        mne.filter.filter_data(pure - pure.mean(0), RATE, None, 49), down=1.25, npad="auto"
    )
    return folder, truth.reshape(21, 20, 2000).swapaxes(0, 1)


@pytest.mark.slow
def test_planted_dirt_goes_and_the_rhythm_stays(planted):
    folder, truth = planted
    windows, left_out, note = convert(folder)
    assert left_out["12"] == "window rejected by autoreject"
    assert len(windows) >= 15
    got, expected = np.stack(list(windows.values())), truth[list(windows)]

    assert np.abs(got).max() < 1.2 * np.abs(truth).max()
    # The planted drift reaches over 600 microvolts.
    assert np.abs(got.mean(-1)).max() < 20
    assert amplitude(got, 70).max() < 0.3
    assert rms(windows[5][O1] - truth[5, O1]) < 0.25 * rms(truth[5, O1])
    # Left dead, C3 would be wrong by its whole size. Its own noise, a quarter of that, cannot come back.
    assert rms(detrend(got[:, C3] - expected[:, C3])) < 0.4 * rms(expected[:, C3])
    assert amplitude(got[:, O1], 10).mean() == pytest.approx(amplitude(expected[:, O1], 10).mean(), rel=0.05)
    assert np.abs(got.mean(1)).max() < 1e-4

    assert note["dead_channel_windows"] == note["kept"] == len(windows)
    assert note["repaired_channel_windows"] >= 1
    hertz, density = periodogram(got, 200, "hann")
    np.testing.assert_allclose(frequencies(settings()), hertz)
    np.testing.assert_allclose(note["after"][1:400], density.mean((0, 1))[1:400], rtol=1e-3)
    assert note["before"][700] > 1000 * note["after"][700]


def test_with_each_step_off_its_dirt_stays(planted):
    windows, left_out, _ = convert(planted[0], **UNTOUCHED, dead_microvolts=0)
    got = np.stack(list(windows.values()))
    assert not left_out
    assert np.abs(got.mean(-1)).max() > 600
    assert amplitude(got[0, O1], 70) > 9
    assert np.ptp(got[:10, C3]) < 0.5
    assert np.ptp(got[12, O1]) > 1000


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:Mean of empty slice", "ignore:invalid value")
def test_it_equals_the_plain_mne_and_autoreject_recipe(tmp_path, monkeypatch):
    calls, fast = [], rejection.threshold_losses
    monkeypatch.setattr(rejection, "threshold_losses", lambda *args: calls.append(1) or fast(*args))
    signals = dict(zip(CHANNELS, eeg(40, 150, 256, np.random.default_rng(1)), strict=True))
    path = add(tmp_path, "a_s001", signals=dict(reversed(signals.items())), rate=256)
    windows, _, note = convert(tmp_path, seed=3)

    labels = {f"EEG {name.upper()}-REF": name for name in CHANNELS}
    with mne.use_log_level("error"):
        raw = mne.io.read_raw_edf(path, include=list(labels), preload=True).rename_channels(labels)
        raw.reorder_channels(CHANNELS).set_montage("colin27_1005").filter(0.1, 49).resample(200)
        events = mne.make_fixed_length_events(raw, duration=10)
        epochs = mne.Epochs(raw, events, tmin=0, tmax=9.995, baseline=None, preload=True)
        epochs = AutoReject(cv=5, random_state=3, verbose=False).fit_transform(epochs).set_eeg_reference()
    assert len(calls) == 21
    assert note["repaired_channel_windows"]
    assert list(windows) == list(epochs.selection)
    np.testing.assert_allclose(list(windows.values()), epochs.get_data(units="uV"), atol=1e-3)


@pytest.mark.parametrize("count", [6, 11, 60])
def test_the_fast_losses_are_autorejects(count):
    random = np.random.default_rng(count)
    windows = 1e-2 + random.normal(0, 1e-5, (count, 50)) * random.lognormal(0, 2, (count, 1))
    windows[1] = windows[0]
    folds = StratifiedShuffleSplit(10, test_size=0.2, random_state=0)
    arguments = windows, folds, np.arange(count) % 2, np.sort(np.ptp(windows, axis=1))
    np.testing.assert_allclose(rejection.threshold_losses(*arguments), _thresh_cv_loss(*arguments), rtol=1e-9)


@pytest.mark.parametrize("rate", [250, 256, 512])
def test_channels_are_picked_by_name_at_any_rate(tmp_path, rate):
    time = np.arange(5 * rate + 2 * rate) / rate
    tones = {"O1": 5, "ROC": 7, "Fp1": 11, "26": 13}
    add(
        tmp_path,
        "a_s001",
        signals={c: 50 * np.sin(2 * np.pi * f * time) for c, f in tones.items()},
        rate=rate,
    )
    windows, _, _ = convert(tmp_path, **UNTOUCHED, channels=["fp1", "EEG O1-REF"], window_seconds=2)
    assert list(windows) == [0, 1, 2]
    expected = 50 * np.sin(2 * np.pi * np.outer([11, 5], np.arange(400) / 200))
    # MNE's resampling shifts the signal by a fraction of a step.
    np.testing.assert_allclose(windows[1], expected, atol=2)


def test_a_flat_ending_is_dropped(tmp_path):
    signals = noise(seconds=70)
    for signal in signals.values():
        signal[5000:] = 0
    add(tmp_path, "a_s001", signals=signals)
    windows, left_out, _ = convert(tmp_path, autoreject=False)
    assert list(windows) == [0, 1, 2, 3, 4]
    assert left_out == dict.fromkeys("56", "window with too many dead channels")
    windows, left_out, note = convert(tmp_path, autoreject_folds=6)
    assert not windows and not note["kept"]
    assert left_out["0"] == "too few live windows to clean"


def test_the_end_of_a_long_recording_is_reported(tmp_path):
    add(tmp_path, "a_s001")
    windows, left_out, _ = convert(tmp_path, **UNTOUCHED, max_seconds=29.5)
    assert list(windows) == [0, 1]
    assert left_out == {"2-": "end of a recording, beyond max_seconds"}


@pytest.mark.parametrize(
    ("offset", "text"),
    [(98, b"30-DEC-1899"), (168, b"30.12.99"), (168, b"00.00.0099.99.99"), (236, b"-1      ")],
)
def test_junk_dates_and_an_unknown_length_change_nothing(tmp_path, offset, text):
    path = add(tmp_path, "a_s001")
    expected = convert(tmp_path, **UNTOUCHED)[0]
    overwrite(path, offset, text)
    np.testing.assert_equal(convert(tmp_path, **UNTOUCHED, max_seconds=None)[0], expected)
