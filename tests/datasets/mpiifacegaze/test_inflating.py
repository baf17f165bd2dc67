import io
import zipfile
import zlib

import numpy as np
import pytest

from rnc.datasets.mpiifacegaze.inflating import SeekableMember


def zipped(path, data):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("before", b"other")
        with archive.open("member", "w", force_zip64=True) as member:
            member.write(data)
        return archive.getinfo("member")


@pytest.mark.parametrize("block_bytes", [777, 50_000, 200_000, 1 << 20])
def test_any_read_equals_the_plain_bytes(tmp_path, block_bytes):
    random = np.random.default_rng(0)
    data = random.bytes(70_000) + bytes(60_000) + random.integers(4, size=70_000, dtype=np.uint8).tobytes()
    with SeekableMember(tmp_path / "a.zip", zipped(tmp_path / "a.zip", data), block_bytes) as member:
        for start, count in random.integers((210_000, 60_000), size=(100, 2)).tolist():
            member.seek(start)
            assert member.read(count) == data[start : start + count]
        assert member.seek(-5, io.SEEK_END) == member.tell() == len(data) - 5
        assert member.read() == data[-5:]


def test_a_changed_byte_is_noticed(tmp_path):
    entry = zipped(tmp_path / "a.zip", np.random.default_rng(0).bytes(50_000))
    data = bytearray((tmp_path / "a.zip").read_bytes())
    data[20_000] ^= 1
    (tmp_path / "a.zip").write_bytes(data)
    with pytest.raises((zipfile.BadZipFile, zlib.error)):
        SeekableMember(tmp_path / "a.zip", entry)
