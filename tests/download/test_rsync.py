import random
import re
import shutil

import pytest

from rnc.download.rsync import AccessDenied, sync
from rnc.errors import UserError
from tests.download.local_ssh import install_ssh

pytestmark = pytest.mark.skipif(not shutil.which("rsync"), reason="needs rsync")


@pytest.fixture
def server(tmp_path):
    (tmp_path / "elsewhere.edf").write_bytes(b"signal" * 1000)
    (tmp_path / "server/edf").mkdir(parents=True)
    (tmp_path / "server/edf/a.edf").symlink_to("../../elsewhere.edf")
    return tmp_path / "server"


def test_links_become_files(server, tmp_path):
    sync(str(server), tmp_path / "copy")
    assert not (tmp_path / "copy/edf/a.edf").is_symlink()
    assert (tmp_path / "copy/edf/a.edf").read_bytes() == b"signal" * 1000


def test_a_broken_link_is_named_and_holds_nothing_back(server, tmp_path, capsys):
    (server / "edf/gone.edf").symlink_to("nowhere")
    sync(str(server), tmp_path / "copy")
    assert (tmp_path / "copy/edf/a.edf").exists()
    assert "gone.edf" in capsys.readouterr().out


def test_whole_files_are_skipped_and_cut_ones_mended(server, tmp_path):
    copy = tmp_path / "copy/edf/a.edf"
    sync(str(server), tmp_path / "copy")
    inode = copy.stat().st_ino
    sync(str(server), tmp_path / "copy")
    assert copy.stat().st_ino == inode
    copy.write_bytes(b"sig")
    sync(str(server), tmp_path / "copy")
    assert copy.read_bytes() == b"signal" * 1000


@pytest.mark.parametrize("name", ["--version", "-e x"])
def test_a_folder_named_like_an_option_is_a_folder(server, tmp_path, monkeypatch, name):
    server.rename(tmp_path / name)
    monkeypatch.chdir(tmp_path)
    sync(name, tmp_path / "copy")
    assert (tmp_path / "copy/edf/a.edf").exists()


@pytest.mark.parametrize(
    "source",
    ["--help", "-oX=y:data", "u@-oX:data", "h:-data", "h:a;b", "h:$(a)", "h::m", "https://h/a", "no"],
)
def test_other_sources_start_nothing(tmp_path, monkeypatch, source):
    log = install_ssh(tmp_path, monkeypatch)
    with pytest.raises(UserError, match="neither a folder nor an address"):
        sync(source, tmp_path / "copy")
    assert not log.exists()


def test_a_lost_connection_is_tried_again(server, tmp_path, monkeypatch):
    log = install_ssh(tmp_path, monkeypatch, f'mkdir "{tmp_path}/once" 2>/dev/null && exit 255')
    sync(f"user@host.invalid:{server}", tmp_path / "copy", pauses=(0, 0))
    assert (tmp_path / "copy/edf/a.edf").exists()
    assert len(log.read_text().splitlines()) == 2


def test_the_part_that_a_cut_transfer_left_is_not_sent_again(server, tmp_path, monkeypatch, capfd):
    data, copy = random.Random(0).randbytes(2_000_000), tmp_path / "copy"
    (tmp_path / "elsewhere.edf").write_bytes(data)
    (copy / "edf/.partial").mkdir(parents=True)
    (copy / "edf/.partial/a.edf").write_bytes(data[:1_000_000])
    install_ssh(tmp_path, monkeypatch)
    sync(f"host.invalid:{server}", copy, pauses=())
    assert (copy / "edf/a.edf").read_bytes() == data
    received = re.search(r"received (\S+) bytes", capfd.readouterr().out)[1]
    assert int(re.sub(r"\D", "", received)) < 0.6 * len(data)


def test_retries_end_with_the_cause(server, tmp_path, monkeypatch):
    log = install_ssh(tmp_path, monkeypatch, "echo 'Connection timed out' >&2; exit 255")
    with pytest.raises(UserError, match="Connection timed out"):
        sync(f"host.invalid:{server}", tmp_path / "copy", pauses=(0, 0))
    assert len(log.read_text().splitlines()) == 3


def test_a_refused_login_is_not_tried_again(server, tmp_path, monkeypatch):
    log = install_ssh(tmp_path, monkeypatch, "echo 'Permission denied (publickey).' >&2; exit 255")
    with pytest.raises(AccessDenied, match="publickey"):
        sync(f"host.invalid:{server}", tmp_path / "copy", pauses=(0, 0))
    assert len(log.read_text().splitlines()) == 1


def test_a_wrong_remote_path_is_named(tmp_path, monkeypatch):
    install_ssh(tmp_path, monkeypatch)
    with pytest.raises(UserError, match=r"(?s)v9.*No such file"):
        sync(f"host.invalid:{tmp_path}/v9", tmp_path / "copy", pauses=())


def test_a_missing_program_is_named(server, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(UserError, match="needs rsync"):
        sync(str(server), tmp_path / "copy")
