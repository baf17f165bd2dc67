import random
import shutil
import subprocess
import zipfile

import pytest

from rnc.datasets.agedb.miniature import write_encrypted_zip
from rnc.prepare.archive import Files
from rnc.prepare.reading import DamagedFile

CONTENT = {"noise": random.Random(0).randbytes(20_000), "text": b"abc" * 999, "empty": b""}


def test_zipfile_decrypts_what_is_encrypted_here(tmp_path):
    write_encrypted_zip(tmp_path / "a.zip", CONTENT.items(), "pässword".encode())
    with zipfile.ZipFile(tmp_path / "a.zip") as archive:
        assert {name: archive.read(name, "pässword".encode()) for name in archive.namelist()} == CONTENT


@pytest.mark.skipif(not shutil.which("zip"), reason="needs Info-ZIP's zip")
def test_what_zip_encrypts_is_decrypted_here(tmp_path):
    for name, data in CONTENT.items():
        (tmp_path / name).write_bytes(data)
    subprocess.run(["zip", "-q", "-P", "secret", "a.zip", *CONTENT], cwd=tmp_path, check=True)
    files = Files(tmp_path / "a.zip")
    assert {name: files.member(name).read(b"secret") for name in files.names} == CONTENT
    for password in [None, *(b"wrong%d" % n for n in range(300))]:
        with pytest.raises(DamagedFile):
            files.member("noise").read(password)
