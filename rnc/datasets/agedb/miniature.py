"""A generated AgeDB: an encrypted zip and the split file, whose accents disagree as the real ones do."""

import struct
import zlib
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from rnc.datasets._age_split import Row, write_split
from rnc.datasets._drawing import OLDEST, face, truncated
from rnc.datasets.agedb.access import MINIATURE_COMMENT, MINIATURE_PASSWORD
from rnc.prepare.zip_crypto import SALT_SIZE, encrypt
from rnc.store import Split

_IMAGES_A_PERSON = 8
_SPLIT_PATTERN: tuple[Split, ...] = ("train",) * 5 + ("val", "test")


def generate(folder: Path, size: int, seed: int) -> None:
    """Write `size` usable images, a truncated one, and one that the split does not list."""
    rng = np.random.default_rng([seed, 1])
    folder.mkdir(parents=True, exist_ok=True)
    members, rows = [], []
    for place, number in enumerate(rng.permutation(size + 2)):
        person, age = rng.integers(size // _IMAGES_A_PERSON + 1), round(1 + (OLDEST - 1) * rng.beta(1.6, 1.9))
        name = f"Generated{person}" + {0: "é", 1: "á", 2: "è", 3: " "}.get(int(person % 12), "")
        path, image = f"AgeDB/{number}_{name}_{age}_{'mf'[person % 2]}.jpg", face(age, rng)
        members.append((path, truncated(image) if place == size else image))
        if place <= size:
            split = _SPLIT_PATTERN[place % len(_SPLIT_PATTERN)]
            rows.append(Row(age, path.encode("cp437").decode("cp866"), split))
    write_split(folder / "agedb.csv", rows)
    write_encrypted_zip(folder / "AgeDB.zip", sorted(members), MINIATURE_PASSWORD, MINIATURE_COMMENT)


def write_encrypted_zip(
    path: Path, members: Iterable[tuple[str, bytes]], password: bytes, comment: bytes = b""
) -> None:
    """`zipfile` can write neither encrypted members nor names in code page 437. At most 65,535 members."""
    directory = []
    with path.open("wb") as file:
        for name, data in members:
            crc, encoded = zlib.crc32(data), name.encode("cp437")
            packed = encrypt(bytes([crc >> 24]) * SALT_SIZE, zlib.compress(data, wbits=-15), password)
            # Version 2.0, encrypted, deflated, dated 1980-01-01.
            entry = struct.pack("<5H3I2H", 20, 1, 8, 0, 33, crc, len(packed), len(data), len(encoded), 0)
            directory.append(b"PK\1\2\x14\0" + entry + struct.pack("<10xI", file.tell()) + encoded)
            file.write(b"PK\3\4" + entry + encoded + packed)
        start, count = file.tell(), len(directory)
        length = file.write(b"".join(directory))
        file.write(b"PK\5\6" + struct.pack("<4x2H2IH", count, count, length, start, len(comment)) + comment)
