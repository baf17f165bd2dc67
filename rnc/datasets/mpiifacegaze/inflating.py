"""Random access to a deflated zip member, so that HDF5 can read a file of gigabytes where it lies."""

import io
import struct
import zipfile
import zlib
from functools import lru_cache
from pathlib import Path
from typing import Any

_LOCAL_HEADER = struct.Struct("<26xHH")


class SeekableMember(io.RawIOBase):
    """zipfile inflates from the start after every backward seek. This resumes from the nearest block.

    Opening makes one pass, which keeps the inflater's state (about 50 kB) for each block.
    Raises zipfile.BadZipFile or zlib.error if the member is damaged.
    """

    def __init__(self, archive: Path, member: zipfile.ZipInfo, block_bytes: int = 8 << 20) -> None:
        self._file = archive.open("rb")
        self._size, self._block_bytes, self._position = member.file_size, block_bytes, 0
        self._block = lru_cache(maxsize=8)(self._inflate_block)
        self._file.seek(member.header_offset)
        self._file.seek(sum(_LOCAL_HEADER.unpack(self._file.read(_LOCAL_HEADER.size))), io.SEEK_CUR)

        self._starts: list[tuple[int, Any]] = []
        inflater, checksum = zlib.decompressobj(-zlib.MAX_WBITS), 0
        for _ in range(0, self._size, block_bytes):
            self._starts.append((self._file.tell(), inflater.copy()))
            checksum = zlib.crc32(self._inflate(inflater), checksum)
        if checksum != member.CRC:
            raise zipfile.BadZipFile(f"{member.filename} fails its checksum")

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._position = offset + (0, self._position, self._size)[whence]
        return self._position

    def readinto(self, buffer: Any) -> int:
        target, start = memoryview(buffer).cast("B"), self._position
        end = min(start + len(target), self._size)
        while self._position < end:
            number, offset = divmod(self._position, self._block_bytes)
            count, filled = min(end - self._position, self._block_bytes - offset), self._position - start
            target[filled : filled + count] = memoryview(self._block(number))[offset : offset + count]
            self._position += count
        return self._position - start

    def close(self) -> None:
        self._starts = []
        self._block.cache_clear()
        self._file.close()
        super().close()

    def _inflate_block(self, number: int) -> bytes:
        offset, inflater = self._starts[number]
        self._file.seek(offset)
        return self._inflate(inflater.copy())

    def _inflate(self, inflater: Any) -> bytes:
        """The next block. The file is left at the first byte that the inflater has not used."""
        pieces, missing = [], self._block_bytes
        while missing and not inflater.eof and (packed := self._file.read(1 << 15)):
            pieces.append(inflater.decompress(packed, missing))
            missing -= len(pieces[-1])
            self._file.seek(-len(inflater.unconsumed_tail), io.SEEK_CUR)
        return b"".join(pieces)
