"""One file, loose or inside an archive, read in place."""

import copy
import io
import struct
import zipfile
import zlib
from pathlib import Path
from typing import IO, Any, NamedTuple, cast

from rnc.prepare.reading import DamagedFile

_ZIP_HEADER = struct.Struct("<4s22xHH")
_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA)


class Member(NamedTuple):
    """Where a file's bytes are. It is small, so a job can carry it to a worker that has no index."""

    path: Path
    # A zip's entry, a tar's (offset, size), or None for a loose file.
    place: zipfile.ZipInfo | tuple[int, int] | None = None

    @property
    def encrypted(self) -> bool:
        return isinstance(self.place, zipfile.ZipInfo) and bool(self.place.flag_bits & 1)

    def read(self, password: bytes | None = None) -> bytes:
        """All of the file. Raises DamagedFile when a zip's checksum or the password is wrong."""
        if not isinstance(self.place, zipfile.ZipInfo):
            with self.open() as file:
                return file.read()
        with self._packed(self.place) as packed:
            data = packed.read()
        if self.encrypted:
            if not password:
                raise DamagedFile("encrypted file", "no password")
            from rnc.prepare.zip_crypto import decrypt  # Numba is slow to import.

            data = decrypt(data, password)
        entry = copy.copy(self.place)
        entry.compress_size = len(data)  # Decrypting takes off the salt.
        try:
            return zipfile.ZipExtFile(io.BytesIO(data), "r", entry).read()
        except (zipfile.BadZipFile, zlib.error, EOFError) as error:
            raise DamagedFile("damaged archive member", str(error)) from error

    def open(self) -> IO[bytes]:
        """A seekable stream. Seeking back is slow in a compressed member, which is inflated again."""
        if self.place is None:
            return self.path.open("rb")
        if not isinstance(self.place, zipfile.ZipInfo):
            return io.BufferedReader(_Window(self.path, *self.place))
        if self.encrypted:
            raise DamagedFile("encrypted file", "no password")
        packed = self._packed(self.place)
        if self.place.compress_type == zipfile.ZIP_STORED:
            return packed
        return cast(IO[bytes], zipfile.ZipExtFile(packed, "r", self.place, close_fileobj=True))

    def _packed(self, entry: zipfile.ZipInfo) -> io.BufferedReader:
        if entry.compress_type not in _METHODS:
            # Such as Deflate64, which Windows uses for large files.
            raise DamagedFile("unsupported compression", "unpack the zip with 7-Zip and use the folder")
        with self.path.open("rb", buffering=0) as file:
            file.seek(entry.header_offset)
            magic, name_size, extra_size = _ZIP_HEADER.unpack(file.read(_ZIP_HEADER.size))
        if magic != b"PK\x03\x04":
            raise DamagedFile("damaged archive member", "its header is missing")
        start = entry.header_offset + _ZIP_HEADER.size + name_size + extra_size
        return io.BufferedReader(_Window(self.path, start, entry.compress_size))


class _Window(io.RawIOBase):
    """A stretch of a file, as a file."""

    def __init__(self, path: Path, start: int, size: int) -> None:
        self._file, self._start, self._size, self._position = io.FileIO(path), start, size, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._position = max(0, offset + (0, self._position, self._size)[whence])
        return self._position

    def readinto(self, buffer: Any) -> int:
        self._file.seek(self._start + self._position)
        count = self._file.readinto(memoryview(buffer).cast("B")[: max(0, self._size - self._position)])
        self._position += count
        return count

    def readall(self) -> bytes:
        pieces = []
        while piece := self.read(max(0, self._size - self._position)):
            pieces.append(piece)
        return b"".join(pieces)

    def close(self) -> None:
        if hasattr(self, "_file"):
            self._file.close()
        super().close()
