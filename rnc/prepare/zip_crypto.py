"""The zip format's traditional cipher, compiled: `zipfile` runs it in Python, a byte at a time."""

import zlib

import numba
import numpy as np

# Each member's data follows this many bytes of salt, the last of which checks the password.
SALT_SIZE = 12
_CRC_TABLE = np.array([zlib.crc32(bytes([byte]), 0xFFFFFFFF) ^ 0xFFFFFFFF for byte in range(256)], np.int64)


def decrypt(data: bytes, password: bytes) -> bytes:
    """A member's packed bytes. A wrong password gives noise, which fails the member's CRC."""
    return _cipher(np.frombuffer(password + data, np.uint8), len(password), True)[SALT_SIZE:].tobytes()


def encrypt(salt: bytes, data: bytes, password: bytes) -> bytes:
    return _cipher(np.frombuffer(password + salt + data, np.uint8), len(password), False).tobytes()


@numba.njit(cache=True)
def _cipher(stream: np.ndarray, start: int, decrypting: bool) -> np.ndarray:
    """The bytes before `start` are the password, which stirs the keys just as plain text does."""
    result = np.empty(len(stream) - start, np.uint8)
    key0, key1, key2 = 0x12345678, 0x23456789, 0x34567890
    for place in range(len(stream)):
        plain = np.int64(stream[place])
        if place >= start:
            low = (key2 & 0xFFFF) | 2
            changed = plain ^ ((low * (low ^ 1)) >> 8) & 0xFF
            result[place - start] = changed
            if decrypting:
                plain = changed
        key0 = (key0 >> 8) ^ _CRC_TABLE[(key0 ^ plain) & 0xFF]
        key1 = ((key1 + (key0 & 0xFF)) * 134775813 + 1) & 0xFFFFFFFF
        key2 = (key2 >> 8) ^ _CRC_TABLE[(key2 ^ (key1 >> 24)) & 0xFF]
    return result
