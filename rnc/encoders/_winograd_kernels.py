"""Compiled passes between maps [samples, y, x, channels] and their transformed tiles [36, tiles, channels].

A tile is 6 x 6 pixels of the padded map, and starts 4 after the last. `collect` is the transpose of `spread`.
"""

import numpy as np
from numba import njit, prange
from numpy import float32, ndarray, uint64

_compiled = njit(cache=True, parallel=True, fastmath={"contract"})


@njit(inline="always")
def _mix(
    weights: ndarray, source: ndarray, start: int, stride: int, out: ndarray, at: int, count: int, add: bool
) -> None:
    """Weigh six runs of `count` values. Unsigned indices spare the check that stops vectorising."""
    a, b, c, d, e, f = weights[0], weights[1], weights[2], weights[3], weights[4], weights[5]
    p, s, q = uint64(start), uint64(stride), uint64(at)
    for k in range(uint64(count)):
        n = p + k
        total = a * source[n] + b * source[n + s] + c * source[n + s + s]
        n += s + s + s
        total += d * source[n] + e * source[n + s] + f * source[n + s + s]
        out[q + k] = out[q + k] + total if add else total


@_compiled
def spread(maps: ndarray, matrix: ndarray, tiles: ndarray) -> None:
    samples, height, width, channels = maps.shape
    down, across = (height + 3) // 4, (width + 3) // 4
    length, plane, flat = (4 * across + 2) * channels, tiles[0].size, tiles.reshape(-1)
    for n in prange(samples):
        padded, line = np.zeros((4 * down + 2) * length, float32), np.empty(length, float32)
        for y in range(height):
            row, at = maps[n, y].reshape(-1), uint64((y + 1) * length + channels)
            for k in range(uint64(len(row))):
                padded[at + k] = row[k]
        for y in range(down):
            for i in range(6):
                _mix(matrix[i], padded, 4 * y * length, length, line, 0, length, False)
                for x in range(across):
                    place = 6 * i * plane + ((n * down + y) * across + x) * channels
                    for j in range(6):
                        _mix(
                            matrix[j],
                            line,
                            4 * x * channels,
                            channels,
                            flat,
                            place + j * plane,
                            channels,
                            False,
                        )


@_compiled
def collect(tiles: ndarray, transposed: ndarray, maps: ndarray) -> None:
    samples, height, width, channels = maps.shape
    down, across = (height + 3) // 4, (width + 3) // 4
    length, plane, flat = (4 * across + 2) * channels, tiles[0].size, tiles.reshape(-1)
    for n in prange(samples):
        padded = np.zeros((4 * down + 2) * length, float32)
        for y in range(down):
            lines = np.zeros(6 * length, float32)
            for i in range(6):
                for x in range(across):
                    place = 6 * i * plane + ((n * down + y) * across + x) * channels
                    for j in range(6):
                        _mix(
                            transposed[j],
                            flat,
                            place,
                            plane,
                            lines,
                            i * length + (4 * x + j) * channels,
                            channels,
                            True,
                        )
            for i in range(6):
                _mix(transposed[i], lines, 0, length, padded, (4 * y + i) * length, length, True)
        for y in range(height):
            row, at = maps[n, y].reshape(-1), uint64((y + 1) * length + channels)
            for k in range(uint64(len(row))):
                row[k] = padded[at + k]
