import csv
import hashlib
import random
import re
import shutil
import tarfile
from datetime import date

import numpy as np
import pytest
from scipy.io import savemat

from rnc.datasets.imdb_wiki import download
from rnc.datasets.imdb_wiki.miniature import generate
from rnc.datasets.imdb_wiki.reader import read
from rnc.datasets.imdb_wiki.rebuild import rebuild_split
from rnc.datasets.imdb_wiki.settings import Settings
from rnc.download.sources import obtain, open_reading
from rnc.errors import UserError
from rnc.prepare.archive import Files
from rnc.store import Sample, Store, StoreInfo, write_store
from rnc.subset import Selection
from tests.datasets.preparing import prepared
from tests.download.loopback import serve_folder

REBUILT = Settings(split_file=None)


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    generate(folder := tmp_path_factory.mktemp("imdb_wiki"), 150, 0)
    return folder


def write_mats(folder, imdb, wiki):
    """Each row is (MATLAB day of birth, year taken, face score, second face score)."""
    for site, rows in (("imdb", imdb), ("wiki", wiki)):
        born, taken, score, second = zip(*rows, strict=True)
        fields = {
            "dob": np.array(born, np.int32 if site == "imdb" else float),
            "photo_taken": np.array(taken, np.uint16),
            "full_path": np.array([f"00/{n}.jpg" for n in range(len(rows))], object),
            "face_score": np.array(score, float),
            "second_face_score": np.array(second, float),
        }
        savemat(folder / f"{site}.mat", {site: fields})
    return Files(folder)


def day(*parts):
    return date(*parts).toordinal() + 366


def test_the_split_file_gives_labels_and_splits(source, tmp_path):
    result = prepared(read(source, Settings()), tmp_path)
    rows = list(csv.reader((source / "imdb_wiki.csv").read_text().splitlines()))[1:]
    assert len(result.rows) == 150
    assert result.rows.items() < {path: (int(age), split) for age, path, split in rows}.items()
    assert result.reasons == {"not in the split": 7, "truncated image": 1, "placeholder image": 1}
    assert result.card["groups"]["person"]["train_and_test"] > 0
    with tarfile.open(source / "wiki_crop.tar") as archive:
        assert archive.extractfile(result.store.ids[-1]).read() == bytes(result.store.read([149])[0])


def test_rebuilt_ages_match_the_dates_in_the_names(source, tmp_path):
    result = prepared(read(source, REBUILT), tmp_path)
    assert len(result.rows) == 150
    for path, (age, _) in result.rows.items():
        year, month, taken = map(int, re.search(r"_(\d+)-(\d+)-\d+_(\d+)\.jpg", path).groups())
        assert age == taken - year - (month > 6)
    assert result.reasons == {
        "no clear face": 3,
        "a second face": 1,
        "impossible age": 3,
        "truncated image": 1,
        "placeholder image": 1,
    }


def test_the_filters_edges(tmp_path):
    nan, june, july = np.nan, day(1980, 6, 30), day(1980, 7, 1)
    kept = [(june, 2000, 1, nan), (july, 2000, 1, 0), (june, 1980, 5, -1), (june, 2180, 2, nan)]
    dropped = [
        (june, 2000, 0.99, nan),
        (june, 2000, -np.inf, nan),
        (june, 2000, 2, 0.01),
        (july, 1980, 2, nan),
    ]
    dropped += [(june, 2181, 2, nan), (0, 2000, 2, nan), (nan, 2000, 2, nan), (1e9, 2000, 2, nan)]
    rows, left_out = rebuild_split(write_mats(tmp_path, kept, dropped))
    assert [row.age for row in rows] == [20, 19, 0, 200]
    assert [left.id for left in left_out] == [f"wiki_crop/00/{n}.jpg" for n in range(len(dropped))]


def test_the_rebuilt_split_follows_the_published_recipe(tmp_path):
    ages = np.random.default_rng(0).permutation(np.repeat([0, 7, 30, 120, 121], [2, 11, 500, 3, 9]))
    photographs = [(day(2000 - age, 1, 1), 2000, 2, np.nan) for age in ages]
    rows, _ = rebuild_split(write_mats(tmp_path, photographs[:400], photographs[400:]))
    expected, shuffler = np.full(len(ages), "train"), random.Random(666)
    for age, held_out in ((0, 0), (7, 3), (30, 150), (120, 1)):
        shuffler.shuffle(places := np.flatnonzero(ages == age))
        expected[places[:held_out]], expected[places[held_out : 2 * held_out]] = "val", "test"
    assert [(row.age, row.split) for row in rows] == list(zip(ages, expected, strict=True))


@pytest.mark.parametrize("settings", [Settings(), REBUILT])
def test_unpacked_tars_give_the_same_store(source, tmp_path, settings):
    copy = shutil.copytree(source, tmp_path / "copy")
    for path in copy.glob("*.tar"):
        shutil.unpack_archive(path, copy / "deeper", filter="data")
        path.unlink()
    stores = [
        prepared(read(folder, settings), tmp_path / f"out{n}").store
        for n, folder in enumerate([source, copy])
    ]
    assert stores[0].digest == stores[1].digest


@pytest.mark.parametrize("settings", [Settings(), REBUILT])
def test_a_missing_tar_is_named(source, tmp_path, settings):
    copy = shutil.copytree(source, tmp_path / "copy", ignore=shutil.ignore_patterns("wiki_crop.tar"))
    with pytest.raises(UserError, match=r"wiki_crop\.tar"):
        read(copy, settings)


def test_an_unreadable_mat_file_is_named(tmp_path):
    files = write_mats(tmp_path, *[[(1, 1, 1, 1)] * 9] * 2)
    (tmp_path / "imdb.mat").write_bytes(files.read("imdb.mat")[:400])
    with pytest.raises(UserError, match=r"imdb\.mat cannot be read"):
        rebuild_split(files)


def test_downloading_checks_the_owners_checksums_and_offers_the_rebuild(
    server, source, tmp_path, monkeypatch
):
    serve_folder(server, source)
    del server.files["/imdb_wiki.csv"]
    monkeypatch.setattr(download, "OWNERS_ADDRESS", server.address)
    settings = Settings(source=f"{server.address}/", split_file=f"{server.address}/imdb_wiki.csv")
    with pytest.raises(UserError, match="not md5:f536eb7f"):
        obtain("imdb_wiki", settings, tmp_path, tmp_path)
    for name in download.CHECKSUMS:
        monkeypatch.setitem(
            download.CHECKSUMS, name, f"md5:{hashlib.md5(server.files[f'/{name}']).hexdigest()}"
        )
    with pytest.raises(UserError, match=r"404.*`split_file` set to null"):
        obtain("imdb_wiki", settings, tmp_path, tmp_path)
    settings = settings.model_copy(update={"split_file": None})
    obtain("imdb_wiki", settings, tmp_path, tmp_path)
    assert len(open_reading("imdb_wiki", settings, tmp_path, tmp_path).jobs) == 152


def test_training_subsets_from_2k_to_32k_are_nested(tmp_path):
    info = StoreInfo(dataset="imdb_wiki", modality="image", label_names=("age",), unit="years")
    samples = (Sample(str(n), b"x", (n / 400,), "train" if n % 10 else "test") for n in range(40_000))
    write_store(tmp_path / "store.h5", info, samples)
    store, larger = Store(tmp_path / "store.h5"), {n for n in range(40_000) if n % 10}
    for size in (32_000, 16_000, 8_000, 4_000, 2_000):
        subset = Selection(train_size=size).subset(store, "train")
        assert len(set(subset.indices)) == size and set(subset.indices) < larger
        assert subset.labels.mean() == pytest.approx(50, abs=2)
        larger = set(subset.indices)
