import csv
import json
import os
import traceback
import zipfile
from collections import Counter

import pytest

from rnc.datasets.agedb.miniature import generate, write_encrypted_zip
from rnc.datasets.agedb.reader import read
from rnc.datasets.agedb.settings import Settings
from rnc.download.http import digest
from rnc.download.side_files import side_files
from rnc.download.sources import obtain, open_reading
from rnc.errors import UserError
from tests.datasets.preparing import prepared
from tests.download.loopback import serve_folder

VARIABLE = "RNC_AGEDB_PASSWORD"


@pytest.fixture(autouse=True)
def no_password(monkeypatch):
    monkeypatch.delenv(VARIABLE, raising=False)


@pytest.fixture
def source(tmp_path):
    generate(tmp_path / "source", 70, 0)
    return tmp_path / "source"


@pytest.fixture
def images(source):
    with zipfile.ZipFile(source / "AgeDB.zip") as archive:
        return {name: archive.read(name, b"miniature") for name in archive.namelist()}


@pytest.fixture
def locked(source, images):
    write_encrypted_zip(source / "AgeDB.zip", images.items(), b"hunter2")
    return source


def test_the_miniature_needs_no_password_and_matches_its_split(source, images, tmp_path, monkeypatch):
    monkeypatch.setenv(VARIABLE, "the real one")
    result = prepared(read(source, Settings()), tmp_path)
    rows = list(csv.reader((source / "agedb.csv").read_text("utf-8").splitlines()))[1:]
    expected = {path.encode("cp866").decode("cp437"): (int(age), split) for age, path, split in rows}
    assert len(result.rows) == 70 and result.rows.items() < expected.items()
    assert any(not name.isascii() for name in result.rows)
    assert [bytes(data) for data in result.store.read(range(70))] == [images[id_] for id_ in result.store.ids]
    assert result.reasons == {"truncated image": 1, "not in the split": 1}
    assert all(person == person.strip() for person in result.store.group("person"))


@pytest.mark.parametrize("encoding", ["utf-8", "cp437"])
@pytest.mark.parametrize("keep_zip", [False, True])
def test_an_unpacked_folder_needs_no_password(source, images, tmp_path, encoding, keep_zip):
    expected = prepared(read(source, Settings()), tmp_path / "packed").store.digest
    write_encrypted_zip(source / "AgeDB.zip", images.items(), b"unknown")
    if not keep_zip:
        (source / "AgeDB.zip").unlink()
    (source / "AgeDB").mkdir()
    for name, data in images.items():
        (source / os.fsdecode(name.encode(encoding))).write_bytes(data)
    assert prepared(read(source, Settings()), tmp_path / "unpacked").store.digest == expected


def test_without_the_password_nothing_is_requested(server, locked, tmp_path):
    settings = Settings(source=f"{server.address}/AgeDB.zip", split_file=f"{server.address}/agedb.csv")
    for stage in (lambda: obtain("agedb", settings, tmp_path, tmp_path), lambda: read(locked, settings)):
        with pytest.raises(UserError, match=f"Ask its authors.*{VARIABLE}"):
            stage()
    assert not server.requests


def test_a_wrong_password_is_named_and_not_shown(locked, monkeypatch):
    monkeypatch.setenv(VARIABLE, "hunter3")
    with pytest.raises(UserError, match=f"{VARIABLE} does not open") as raised:
        read(locked, Settings())
    assert "hunter3" not in "".join(traceback.format_exception(raised.value))


def test_the_password_opens_the_download_and_is_written_nowhere(server, locked, tmp_path, monkeypatch, capfd):
    monkeypatch.setenv(VARIABLE, "hunter2")
    serve_folder(server, locked)
    server.always = "drop"
    settings = Settings(source=f"{server.address}/AgeDB.zip?dl=1", split_file=f"{server.address}/agedb.csv")
    manifest = obtain("agedb", settings, tmp_path, tmp_path / "downloads")
    reading = open_reading("agedb", settings, tmp_path, tmp_path / "downloads")
    assert len(prepared(reading, tmp_path).store) == 70
    assert "hunter2" not in json.dumps(manifest) + repr(reading) + "".join(capfd.readouterr())
    assert not any(b"hunter2" in path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())


def test_a_renumbered_copy_is_not_given_other_peoples_ages(source, images, tmp_path):
    renumbered = {f"{number}_{name.partition('_')[2]}": images[name] for number, name in enumerate(images)}
    with zipfile.ZipFile(source / "AgeDB.zip", "w") as archive:
        for name, data in renumbered.items():
            archive.writestr(name, data)
    with pytest.raises(UserError, match="in the split, but has no image"):
        prepared(read(source, Settings()), tmp_path)


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("-3,AgeDB/1_A_3_m.jpg,train", "line 2: age is '-3'"),
        ("3.5,AgeDB/1_A_3_m.jpg,train", "line 2: age is '3.5'"),
        ("3,AgeDB/1_A_3_m.jpg,dev", "line 2: split is 'dev'"),
        ("3,,train", "line 2: path is ''"),
    ],
)
def test_a_bad_row_is_named(source, row, message):
    (source / "agedb.csv").write_text(f"age,path,split\n{row}\n")
    with pytest.raises(UserError, match=message):
        read(source, Settings())


def test_a_repeated_row_cannot_put_an_image_in_two_splits(source):
    lines = (source / "agedb.csv").read_text("utf-8").splitlines()
    (source / "agedb.csv").write_text("\n".join([*lines, lines[1].replace("train", "test")]), "utf-8")
    reading = read(source, Settings())
    assert max(Counter(job.id for job in reading.jobs).values()) == 1
    assert "repeated row" in [left.reason for left in reading.left_out]


def test_all_of_the_published_names(sample_data, tmp_path, monkeypatch):
    split_file = sample_data / "agedb" / "agedb.csv"
    assert digest(split_file, "md5") == side_files(Settings())["split_file"].checksum
    rows = list(csv.DictReader(split_file.read_text("utf-8").splitlines()))
    names = [row["path"].encode("cp866").decode("cp437") for row in rows]
    assert sum(name != row["path"] for name, row in zip(names, rows, strict=True)) == 131
    write_encrypted_zip(tmp_path / "AgeDB.zip", [(name, b"stand-in") for name in sorted(names)], b"secret")
    monkeypatch.setenv(VARIABLE, "secret")

    reading = read(tmp_path / "AgeDB.zip", Settings(split_file=str(split_file)))

    details = [job.details for job in reading.jobs]
    assert [job.id for job in reading.jobs] == [file.member.place.filename for file in details] == names
    assert [file.label for file in details] == [int(row["age"]) for row in rows]
    assert Counter(file.split for file in details) == {"train": 12_208, "val": 2_140, "test": 2_140}
    assert len({file.groups["person"] for file in details}) == 567
    assert Counter(file.groups["sex"] for file in details) == {"m": 9_788, "f": 6_700}
    assert not reading.left_out
