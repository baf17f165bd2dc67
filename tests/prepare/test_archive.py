import io
import pickle
import random
import shutil
import tarfile
import zipfile

import pytest

from rnc.errors import UserError
from rnc.prepare.archive import Files
from rnc.prepare.reading import DamagedFile

CONTENT = {"a/é.bin": random.Random(0).randbytes(30_000), "a/empty": b"", "b/" + "long" * 40: b"text" * 5000}
CLUTTER = {"__MACOSX/a/._x.jpg": b"x", "a/.DS_Store": b"x", "lost+found/#12": b"x"}
KINDS = ["folder", "tar", zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2]


def pack(folder, kind, content):
    if kind == "folder":
        for name, data in content.items():
            (folder / "source" / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / "source" / name).write_bytes(data)
        return folder / "source"
    if kind == "tar":
        with tarfile.open(folder / "source.tar", "w") as archive:
            for name, data in content.items():
                entry = tarfile.TarInfo(f"./{name}")
                entry.size = len(data)
                archive.addfile(entry, io.BytesIO(data))
        return folder / "source.tar"
    with zipfile.ZipFile(folder / "source.zip", "w", kind) as archive:
        archive.mkdir("a")
        for name, data in content.items():
            archive.writestr(name, data)
    return folder / "source.zip"


@pytest.mark.parametrize("kind", KINDS)
def test_every_container_reads_and_seeks_alike(tmp_path, kind):
    files = pickle.loads(pickle.dumps(Files(pack(tmp_path, kind, CONTENT | CLUTTER))))
    assert {name: files.read(name) for name in files.names} == CONTENT
    with files.open("a/é.bin") as file:
        for offset in (20_000, 5, 29_990):
            file.seek(offset)
            assert file.read(100) == CONTENT["a/é.bin"][offset : offset + 100]
        assert file.seek(0, io.SEEK_END) == 30_000


def test_archives_in_a_folder_are_looked_into(tmp_path):
    pack(tmp_path, "tar", {"x": b"1"})
    pack(tmp_path, zipfile.ZIP_STORED, {"deep/x": b"2"})
    files = Files(tmp_path)
    assert {name: files.read(name) for name in files.names} == {
        "source.tar/x": b"1",
        "source.zip/deep/x": b"2",
    }
    assert (files.find("absent", "x"), files.find("absent")) == ("source.tar/x", None)


@pytest.mark.parametrize("kind", ["tar", zipfile.ZIP_STORED])
def test_a_name_that_leads_outside_writes_nothing(tmp_path, kind):
    (tmp_path / "inner").mkdir()
    path = pack(tmp_path / "inner", kind, {"../outside": b"1"})
    assert Files(path).read("../outside") == b"1"
    assert set(tmp_path.rglob("*")) == {path.parent, path}


def test_a_changed_byte_fails_its_member_alone(tmp_path):
    path = pack(tmp_path, zipfile.ZIP_STORED, {"good": b"apples", "bad": b"oranges"})
    path.write_bytes(path.read_bytes().replace(b"oranges", b"orangeS"))
    assert Files(path).read("good") == b"apples"
    with pytest.raises(DamagedFile, match="CRC"):
        Files(path).read("bad")


@pytest.mark.parametrize("kind", ["tar", zipfile.ZIP_STORED])
def test_a_cut_archive_is_named(tmp_path, kind):
    path = pack(tmp_path, kind, CONTENT)
    path.write_bytes(path.read_bytes()[:10_000])
    with pytest.raises(UserError, match=f"{path.name} is not a whole"):
        Files(tmp_path)


def test_a_member_in_deflate64_asks_to_be_unpacked(tmp_path):
    data = bytearray((path := pack(tmp_path, zipfile.ZIP_DEFLATED, {"large": b"1"})).read_bytes())
    data[data.rindex(b"PK\x01\x02") + 10] = 9
    path.write_bytes(data)
    with pytest.raises(DamagedFile, match="unpack the zip"):
        Files(path).open("large")


def test_a_compressed_tar_asks_to_be_unpacked(tmp_path):
    path = shutil.make_archive(tmp_path / "packed", "gztar", pack(tmp_path, "folder", CONTENT))
    with pytest.raises(UserError, match="unpack it"):
        Files(path)


def test_damage_inside_a_listing_names_the_archive(tmp_path):
    with zipfile.ZipFile(zipped := tmp_path / "a.zip", "w") as archive:
        archive.writestr("é.jpg", b"x")
    zipped.write_bytes(zipped.read_bytes().replace("é".encode(), b"\xff\xff"))
    with tarfile.open(tarred := tmp_path / "a.tar", "w") as archive:
        for name in ("first", "second"):
            archive.addfile(tarfile.TarInfo(name))
    tarred.write_bytes(tarred.read_bytes().replace(b"second", b"SECOND"))
    for path in (zipped, tarred):
        with pytest.raises(UserError, match=f"{path.name} is not a whole"):
            Files(path)
