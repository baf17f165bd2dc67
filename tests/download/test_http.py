import hashlib
import io
import random
import traceback
import zipfile

import pytest

from rnc.download.http import digest, fetch
from rnc.errors import UserError

DATA = random.Random(0).randbytes(55_000)
MD5 = f"md5:{hashlib.md5(DATA).hexdigest()}"


@pytest.fixture
def url(server):
    server.files["/data.bin"] = DATA
    return f"{server.address}/data.bin"


@pytest.fixture
def path(tmp_path):
    return tmp_path / "new" / "data.bin"


def interrupt(server, url, path):
    server.faults = ["drop", 503, 503]
    with pytest.raises(UserError, match="503, 3 times in a row"):
        fetch(url, path)
    assert not path.exists()


def test_a_whole_file_is_not_fetched_again(server, url, path):
    fetch(url, path, checksum=MD5)
    fetch(url, path, checksum=MD5)
    assert path.read_bytes() == DATA
    assert len(server.requests) == 1


def test_dropped_connections_resume_for_as_long_as_they_make_progress(server, url, path):
    server.always = "drop"
    fetch(url, path)
    assert path.read_bytes() == DATA
    assert (len(server.requests), server.sent) == (6, len(DATA))


def test_a_later_run_resumes(server, url, path):
    interrupt(server, url, path)
    fetch(url, path)
    assert server.requests[-1][1]["Range"] == "bytes=10000-"
    assert path.read_bytes() == DATA


def test_two_versions_of_a_file_are_not_joined(server, url, path):
    interrupt(server, url, path)
    server.files["/data.bin"] = DATA[::-1]
    fetch(url, path)
    assert path.read_bytes() == DATA[::-1]


@pytest.mark.parametrize("extra", [b"", b"too long"])
def test_a_run_stopped_after_the_last_byte_does_not_start_again(server, url, path, extra):
    path.parent.mkdir()
    path.with_name(".data.bin.partial").write_bytes(DATA + extra)
    fetch(url, path)
    assert path.read_bytes() == DATA
    assert server.sent == (len(DATA) if extra else 0)


@pytest.mark.parametrize("faults", [["drop", "no range"], ["drop", "other range"], [503, 429], ["page"]])
def test_passing_faults_leave_no_trace(server, url, path, faults):
    server.faults = list(faults)
    fetch(url, path)
    assert path.read_bytes() == DATA


@pytest.mark.parametrize(
    ("fault", "checksum", "message"),
    [
        ("drop, no range", None, "connection failed"),
        ("page", None, "is a web page"),
        ("wrong", MD5, f"not {MD5}"),
        ("drop, no length", "size:55000", "size:10000"),
        (404, None, "404"),
        (403, None, "403"),
    ],
)
def test_lasting_faults_are_named_and_leave_no_file(server, url, path, fault, checksum, message):
    server.always = fault
    with pytest.raises(UserError, match=message):
        fetch(url, path, checksum=checksum)
    assert not path.exists()
    server.always = ""
    fetch(url, path, checksum=checksum)
    assert path.read_bytes() == DATA


def test_a_spoilt_file_is_replaced(server, url, path):
    path.parent.mkdir()
    path.write_bytes(DATA[::-1])
    server.faults = ["wrong"]
    fetch(url, path, checksum=MD5)
    assert path.read_bytes() == DATA


def test_a_cut_zip_is_noticed_without_a_length_or_a_checksum(server, tmp_path):
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        archive.writestr("a", DATA)
    server.files["/a.zip"], server.always = packed.getvalue(), "drop, no length"
    with pytest.raises(UserError, match="not a whole zip"):
        fetch(f"{server.address}/a.zip", tmp_path / "a.zip")


def test_other_bytes_are_not_taken_for_a_tar(server, url, tmp_path):
    with pytest.raises(UserError, match="not a whole tar"):
        fetch(url, tmp_path / "a.tar")


@pytest.mark.parametrize("fault", [403, 503, "page", "drop, no range"])
def test_credentials_reach_the_server_and_nothing_else(server, url, path, capsys, fault):
    server.always, private = fault, url.replace("//", "//ann:hunter2@") + "?token=sesame"
    with pytest.raises(UserError) as raised:
        fetch(private, path)
    said = "".join([*traceback.format_exception(raised.value), *capsys.readouterr()])
    assert url in said
    assert "hunter2" not in said and "sesame" not in said
    assert "sesame" in server.requests[0][0] and "Authorization" in server.requests[0][1]


def test_git_blob_ids_are_gits(tmp_path):
    (tmp_path / "a").write_bytes(b"hello\n")
    assert digest(tmp_path / "a", "git") == "git:ce013625030ba8dba906f756967f9e9ca394464a"
