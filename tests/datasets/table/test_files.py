"""A column of paths."""

import io
import shutil

import edfio
import numpy as np
import pandas as pd
import pytest
from PIL import Image

from rnc.datasets.table.stores import frame_to_inputs
from rnc.errors import UserError
from rnc.store import SPLITS

GREYS = np.random.default_rng(0).integers(256, size=(20, 6, 9), dtype=np.uint8)


def listed(paths):
    return pd.DataFrame({"file": list(paths), "price": np.arange(len(paths)) % 7})


def pixels(store):
    return np.array([Image.open(io.BytesIO(blob)).convert("L") for blob in store.read(range(len(store)))])


def windows(store):
    return np.array(
        [blob.view("<f4").reshape(store.info.signal_shape) for blob in store.read(range(len(store)))]
    )


@pytest.fixture
def photos(tmp_path):
    (tmp_path / "Photos").mkdir()
    for n, grey in enumerate(GREYS):
        Image.fromarray(grey).save(tmp_path / "Photos" / f"é{n}.png")
    return [f"Photos/é{n}.png" for n in range(20)]


@pytest.mark.parametrize(
    "form", [".\\Photos\\é{}.png", "PHOTOS/É{}.PNG", "C:\\Users\\me\\Photos\\é{}.png", "Photos/e\u0301{}.png"]
)
def test_paths_from_other_systems(read, photos, form):
    assert (pixels(read(listed([form.format(n) for n in range(20)]), input="File")[0]) == GREYS).all()


def test_paths_that_lead_nowhere_or_to_one_file_are_refused(read, photos):
    with pytest.raises(UserError, match=r"row 2, column 'file': 'é0.png' is not a file in .*`folder`"):
        read(listed([f"é{n}.png" for n in range(20)]), input="file")
    with pytest.raises(UserError, match=r"row 23.*both end like"):
        read(listed([*photos, f"C:/cats/{photos[0]}", f"C:/dogs/{photos[0]}"]), input="file")
    with pytest.raises(UserError, match="paths of files; `input`"):
        read(listed(photos))


def test_a_missing_file_is_not_replaced_by_a_namesake(read, photos, tmp_path):
    (tmp_path / photos[3]).rename(tmp_path / "é3.png")
    account = read(listed([str(tmp_path / path) for path in photos]), input="file")[1]
    assert [(left.id, left.reason) for left in account.left_out] == [("5", "no such file")]


def test_a_split_without_a_usable_file_is_refused(read, photos):
    with pytest.raises(UserError, match=r"no val row has a usable file.\n.*no path.*row 2"):
        read(listed(["", *photos]).assign(split=["val"] + ["train"] * 20), input="file")


def test_every_form_of_an_image_shows_the_same(read, photos, tmp_path):
    turned = Image.Exif()
    turned[0x0112] = 6
    ink = np.stack([0 * GREYS[2], 255 - GREYS[2]], axis=-1)
    Image.fromarray(GREYS[0].astype(np.uint16) * 257).save(tmp_path / photos[0])
    Image.fromarray(np.rot90(GREYS[1])).save(tmp_path / photos[1], exif=turned)
    Image.fromarray(ink).convert("RGBA").save(tmp_path / photos[2])
    Image.fromarray(GREYS[3]).convert("P").save(tmp_path / photos[3], "BMP")
    assert (pixels(read(listed(photos), input="file")[0]) == GREYS).all()


def test_a_sensor_that_uses_few_of_16_bits_keeps_its_contrast(read, photos, tmp_path):
    for path, grey in zip(photos, GREYS, strict=True):
        Image.fromarray(grey.astype(np.uint16) + 30000).save(tmp_path / path)
    shown = pixels(read(listed(photos), input="file")[0])
    assert np.corrcoef(shown.ravel(), GREYS.ravel())[0, 1] > 0.999 and np.ptp(shown) > 200


def test_copies_of_a_file_share_a_split(read, photos, tmp_path):
    copies = [shutil.copy(tmp_path / path, tmp_path / f"copy{n}.png") for n, path in enumerate(photos)]
    store = read(listed([*photos, *copies]), input="file")[0]
    assert len(store) == 40
    assert sum(len(set(store.indices(split) % 20)) for split in SPLITS) == 20


def test_damaged_files_are_counted_up_to_a_share_and_skipped_in_prediction(read, photos, tmp_path):
    (tmp_path / photos[3]).write_text("404")
    (tmp_path / photos[5]).unlink()
    with pytest.raises(UserError, match="2 of 20 files are damaged or missing"):
        read(listed(photos), input="file")
    store, account = read(listed(photos), input="file", max_bad_share=0.1)
    assert {left.id: left.reason for left in account.left_out} == {"5": "not an image", "7": "no such file"}
    inputs = frame_to_inputs(listed([str(tmp_path / path) for path in photos[:7]]), store.info)
    assert inputs.rows.tolist() == [0, 1, 2, 4, 6]
    assert (pixels(inputs.samples) == GREYS[inputs.rows]).all()


@pytest.mark.parametrize("time_first", [False, True])
def test_arrays_become_windows_scaled_by_the_training_files(read, tmp_path, time_first):
    arrays = np.random.default_rng(0).normal([[5], [-300]], [[0.01], [100]], (12, 2, 100))
    arrays[10:] += 1000
    for n, array in enumerate(arrays):
        np.save(tmp_path / f"{n}.npy", array.T if time_first else array)
    table = listed([f"{n}.npy" for n in range(12)]).assign(split=["train"] * 10 + ["val", "test"])
    store = read(table, input="file", window=50)[0]
    centres, scales = arrays[:10].mean((0, 2))[:, None], arrays[:10].std((0, 2))[:, None]
    joined = windows(store).reshape(12, 2, 2, 50).swapaxes(1, 2).reshape(12, 2, 100)
    np.testing.assert_allclose(joined, (arrays - centres) / scales, rtol=0.05, atol=1e-4)
    assert store.group("recording").tolist() == np.repeat(np.arange(2, 14), 2).astype(str).tolist()


@pytest.mark.slow
def test_recordings_agree_whatever_their_rate_unit_and_order_of_channels(read, tmp_path):
    def waves(n, rate):
        seconds = np.arange(20 * rate) / rate
        return {"Fp1": 50 * np.sin(2 * np.pi * (n + 1) * seconds), "O2": 20 * np.cos(2 * np.pi * seconds)}

    for n in range(12):
        rate, unit, factor, order = (250, "mV", 1e-3, -1) if n == 4 else (100, "uV", 1, 1)
        signals = [
            edfio.EdfSignal(
                wave * factor, rate, label=f"EEG {name}-REF" if n % 2 else name, physical_dimension=unit
            )
            for name, wave in waves(n, rate).items()
        ]
        edfio.Edf(signals[::order]).write(tmp_path / f"{n}.edf")
    store = read(listed([f"{n}.edf" for n in range(12)]), input="file", channels=["fp1", "o2"])[0]
    assert (store.info.sampling_rate, store.info.signal_shape) == (100, (2, 1000))
    expected = [wave[:1000] / wave.std() for n in range(12) for wave in waves(n, 100).values()]
    np.testing.assert_allclose(
        windows(store)[::2].reshape(24, 1000)[:, 20:], np.array(expected)[:, 20:], atol=0.05
    )
