import csv

import numpy as np
import pytest
from scipy.signal import periodogram

from rnc.datasets.tuab.miniature import generate
from rnc.datasets.tuab.reader import read
from rnc.datasets.tuab.settings import CHANNELS
from rnc.errors import UserError
from rnc.prepare.build import prepare
from rnc.store import SPLITS, Store
from tests.datasets.tuab.corpus import add, noise, settings

CHEAP = {
    "channels": ["Fp1", "Fp2", "C3", "C4", "P3", "P4", "O1", "O2"],
    "max_seconds": 24,
    "window_seconds": 3,
    "sampling_rate": 100,
    "low_hz": 1,
    "high_hz": 40,
    "autoreject_folds": 3,
    "autoreject_interpolate": [2],
    "autoreject_consensus": [0.5, 0.75],
}


def prepared(source, folder, workers=1, **changes):
    reading = read(source, settings(**changes))
    prepare(
        reading, folder / "store.h5", folder / "card", max_bad_share=0.05, generated=True, workers=workers
    )
    return Store(folder / "store.h5")


def signals(store):
    return np.stack(store.read(range(len(store)))).view("<f4").reshape(-1, *store.info.signal_shape)


def rows(path):
    with path.open(encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def test_the_miniature_becomes_a_store_split_by_patient(tmp_path):
    generate(tmp_path / "corpus", 60, seed=0)
    store = prepared(tmp_path / "corpus", tmp_path, **CHEAP, val_share=0.2, test_share=0.2)
    assert (store.info.dependent_group, store.info.score_group) == ("patient", "recording")
    patients = [set(store.group("patient")[store.indices(split)]) for split in SPLITS]
    assert [len(members) for members in patients] == [6, 2, 2]
    assert len(set.union(*patients)) == len(set(store.group("recording"))) == 10

    hertz, power = periodogram(signals(store)[:, -2:], 100)
    assert np.corrcoef(hertz[power.mean(1).argmax(1)], store.labels[:, 0])[0, 1] < -0.7
    assert 0.5 < signals(store).std() < 2
    assert {row["reason"] for row in rows(tmp_path / "card/left_out.csv")} >= {
        "age 999 (90 or older)",
        "no age",
        "not a normal recording",
        "a later recording of the patient",
    }
    assert sum(int(row["kept"]) for row in rows(tmp_path / "card/cleaning.csv")) == len(store)
    assert f"| Windows dropped | {80 - len(store)} |" in (tmp_path / "card/card.md").read_text()
    assert (tmp_path / "card/spectrum.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.slow
def test_the_seed_fixes_every_byte_whatever_the_workers(tmp_path):
    outputs = []
    for workers in (1, 2):
        folder = tmp_path / str(workers)
        generate(folder / "corpus", 18, seed=4)
        prepared(folder / "corpus", folder, workers, **CHEAP)
        outputs.append({p.relative_to(folder): p.read_bytes() for p in folder.rglob("*") if p.is_file()})
    assert [name for name in outputs[0] if outputs[0][name] != outputs[1][name]] == []


def test_a_source_with_nothing_usable_says_why(tmp_path):
    with pytest.raises(UserError, match=r"no \.edf files"):
        read(tmp_path, settings())
    add(tmp_path, "a_s001", signals=noise(channels=[name for name in CHANNELS if name[0] != "A"]))
    with pytest.raises(UserError, match="1 x channels are missing: A1, A2"):
        read(tmp_path, settings())
    with pytest.raises(UserError, match="no electrode Q7"):
        read(tmp_path, settings(channels=[*CHANNELS, "Q7"]))


@pytest.mark.slow
def test_real_recordings_go_through(sample_data, tmp_path):
    store = prepared(sample_data / "eeg", tmp_path, channels=[name for name in CHANNELS if name[0] != "A"])
    ages = {row["subject"]: float(row["age"]) for row in rows(sample_data / "eeg/labels.csv")}
    assert dict(zip(store.group("patient"), store.labels[:, 0], strict=True)) == ages
    assert signals(store).shape[1:] == (19, 2000)
    assert len(store) >= 32
    assert 0.5 < signals(store).std() < 2
    hertz, power = periodogram(signals(store)[:, 8:10], 200)
    band = (hertz > 6) & (hertz < 40)
    assert 8 <= hertz[band][power.mean((0, 1))[band].argmax()] <= 12


def test_real_odd_files_get_their_reason(sample_data):
    only = {"autoreject": False, "average_reference": False}
    reasons = {
        item.id: (item.reason, item.detail)
        for item in read(sample_data / "eeg", settings(channels=["Cz"], **only)).left_out
    }
    assert reasons == dict.fromkeys(
        ["duplicate_channel_labels.edf", "test_uneven_samp.edf"], ("channels are missing", "Cz")
    )
    with pytest.raises(UserError, match="1 x a channel's name is repeated: F1"):
        read(sample_data / "eeg", settings(channels=["F1"], **only))
