import pickle

import h5py
import numpy as np
import pytest

from rnc.errors import UserError
from rnc.store import SPLITS, Sample, Store, StoreInfo, write_store

INFO = StoreInfo(dataset="toy", modality="image", label_names=("a", "b"), unit="u", generated=True)


def samples(count=600):
    random = np.random.default_rng(0)
    return [
        Sample(f"é{n}", random.bytes(n + 1), (n / 10, -n), SPLITS[n % 3], {"camera": f"c{n % 7}"})
        for n in range(count)
    ]


def test_everything_written_is_read_back_also_in_another_process(tmp_path):
    written = samples()
    write_store(tmp_path / "s.h5", INFO, written)
    store = pickle.loads(pickle.dumps(Store(tmp_path / "s.h5")))
    assert store.info == INFO
    assert [blob.tobytes() for blob in store.read([599, 0, 256])] == [written[n].data for n in (599, 0, 256)]
    assert store.labels.tolist() == [list(sample.label) for sample in written]
    assert store.ids.tolist() == [sample.id for sample in written]
    assert store.group("camera").tolist() == [sample.groups["camera"] for sample in written]
    assert store.indices("val").tolist() == list(range(1, 600, 3))


def test_the_file_and_its_digest_follow_the_samples(tmp_path):
    for name, count in (("a", 10), ("b", 10), ("c", 11)):
        write_store(tmp_path / name, INFO, samples(count))
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes()
    assert Store(tmp_path / "a").digest == Store(tmp_path / "b").digest != Store(tmp_path / "c").digest


def test_a_failed_write_leaves_the_old_store_and_nothing_else(tmp_path):
    write_store(tmp_path / "s.h5", INFO, samples(3))
    with pytest.raises(ValueError, match="finite"):
        write_store(tmp_path / "s.h5", INFO, [*samples(), Sample("x", b"x", (np.nan, 0), "train")])
    assert [path.name for path in tmp_path.iterdir()] == ["s.h5"]
    assert len(Store(tmp_path / "s.h5")) == 3


def test_a_truncated_or_newer_store_is_refused_with_the_cause(tmp_path):
    write_store(path := tmp_path / "s.h5", INFO, samples())
    (tmp_path / "cut.h5").write_bytes(path.read_bytes()[:-2000])
    with pytest.raises(UserError, match=r"cut\.h5.*truncated"):
        Store(tmp_path / "cut.h5")
    with h5py.File(path, "r+") as file:
        file.attrs["format_version"] = 99
    with pytest.raises(UserError, match=r"format 99\. Upgrade"):
        Store(path)
