import shutil

import pytest

from rnc.datasets.tuab.download import KEY_VARIABLE, download
from rnc.errors import UserError
from tests.datasets.tuab.corpus import settings
from tests.download.local_ssh import install_ssh

needs_rsync = pytest.mark.skipif(not shutil.which("rsync"), reason="needs rsync")


@pytest.fixture
def key(tmp_path, monkeypatch):
    path = tmp_path / "my 'secret' %d key"
    path.write_text("PRIVATE")
    monkeypatch.setenv(KEY_VARIABLE, str(path))
    return path


@pytest.mark.parametrize(
    "value", [None, "", "/no/secret", "~nobody_here/secret", "-----BEGIN " + "secret" * 999]
)
def test_without_a_key_it_stops_and_says_whom_to_ask(tmp_path, monkeypatch, value):
    log = install_ssh(tmp_path, monkeypatch)
    monkeypatch.delenv(KEY_VARIABLE, raising=False)
    if value is not None:
        monkeypatch.setenv(KEY_VARIABLE, value)
    with pytest.raises(UserError, match=rf"help@nedcdata\.org.*{KEY_VARIABLE}") as caught:
        download(settings(source="user@host.invalid:data"), tmp_path / "copy")
    assert "secret" not in str(caught.value)
    assert not log.exists()


@needs_rsync
def test_only_normal_recordings_are_fetched(tmp_path, monkeypatch, key, capfd):
    log, server = install_ssh(tmp_path, monkeypatch), tmp_path / "tuh_eeg_abnormal"
    (tmp_path / "target").write_text("signal")
    for place in ("train/normal", "train/abnormal", "eval/normal", "eval/abnormal"):
        (server / "edf" / place).mkdir(parents=True)
        (server / "edf" / place / "a.edf").symlink_to(tmp_path / "target")
    copy = tmp_path / "copy"
    download(settings(source=f"user@host.invalid:{server}"), copy)

    fetched = {str(path.relative_to(copy)): path.read_text() for path in copy.rglob("*.edf")}
    assert fetched == {"edf/train/normal/a.edf": "signal", "edf/eval/normal/a.edf": "signal"}
    assert log.with_suffix(".log.key").read_text() == "PRIVATE"
    assert "secret" not in log.read_text() + "".join(capfd.readouterr())


@needs_rsync
def test_a_refused_key_says_whom_to_ask(tmp_path, monkeypatch, key):
    install_ssh(tmp_path, monkeypatch, "echo 'Permission denied (publickey).' >&2; exit 255")
    with pytest.raises(UserError, match=r"(?s)Permission denied.*help@nedcdata\.org"):
        download(settings(source="user@host.invalid:data"), tmp_path / "copy")
