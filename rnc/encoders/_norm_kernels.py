"""Compiled passes over channels-last maps [samples, pixels, channels], in float32 or in bfloat16's bits.

Each sample is summed apart, so the number of threads changes nothing.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numba import njit, prange, types
from numba.extending import overload
from numpy import float32, ndarray, uint32

_compiled = njit(cache=True, parallel=True, error_model="numpy")


def _get(row: ndarray, at: int) -> float32:
    raise NotImplementedError("only for compiled code")


def _set(row: ndarray, at: int, value: float32) -> None:
    raise NotImplementedError("only for compiled code")


@overload(_get)
def _typed_get(row: Any, at: Any) -> Callable:
    def exact(row: Any, at: Any) -> float32:
        return row[at]

    def widened(row: Any, at: Any) -> float32:
        return uint32(uint32(row[at]) << uint32(16)).view(float32)

    return exact if row.dtype == types.float32 else widened


@overload(_set)
def _typed_set(row: Any, at: Any, value: Any) -> Callable:
    def exact(row: Any, at: Any, value: Any) -> None:
        row[at] = value

    def rounded(row: Any, at: Any, value: Any) -> None:
        bits = float32(value).view(uint32)
        row[at] = uint32(bits + uint32(0x7FFF) + ((bits >> uint32(16)) & uint32(1))) >> uint32(16)

    return exact if row.dtype == types.float32 else rounded


@_compiled
def moments(maps: ndarray, centre: ndarray, sums: ndarray) -> None:
    """Add each sample's sums of `maps - centre` and of its square to `sums` [samples, 2, channels]."""
    for n in prange(len(maps)):
        first, second = sums[n, 0], sums[n, 1]
        for p in range(maps.shape[1]):
            row = maps[n, p]
            for c in range(len(row)):
                gap = _get(row, c) - centre[c]
                first[c] += gap
                second[c] += gap * gap


@_compiled
def activate(maps: ndarray, gain: ndarray, shift: ndarray, shortcut: ndarray | None, out: ndarray) -> None:
    for n in prange(len(maps)):
        for p in range(maps.shape[1]):
            row, result = maps[n, p], out[n, p]
            for c in range(len(row)):
                value = _get(row, c) * gain[c] + shift[c]
                if shortcut is not None:
                    value += _get(shortcut[n, p], c)
                _set(result, c, float32(0) if value < 0 else value)


@_compiled
def gate(
    upstream: ndarray, out: ndarray, maps: ndarray, passed: ndarray, mean: ndarray, sums: ndarray
) -> None:
    """`passed` gets the gradient before the ReLU, and `sums` its sums, plain and times `maps - mean`."""
    for n in prange(len(maps)):
        first, second = sums[n, 0], sums[n, 1]
        for p in range(maps.shape[1]):
            row, above, result, below = maps[n, p], upstream[n, p], out[n, p], passed[n, p]
            for c in range(len(row)):
                value = _get(above, c) * float32(_get(result, c) > 0)
                _set(below, c, value)
                first[c] += value
                second[c] += value * (_get(row, c) - mean[c])


@_compiled
def combine(passed: ndarray, maps: ndarray, factors: ndarray, out: ndarray) -> None:
    gain, slope, shift = factors[0], factors[1], factors[2]
    for n in prange(len(maps)):
        for p in range(maps.shape[1]):
            row, above, result = maps[n, p], passed[n, p], out[n, p]
            for c in range(len(row)):
                _set(result, c, _get(above, c) * gain[c] + _get(row, c) * slope[c] + shift[c])


@_compiled
def pool(maps: ndarray, signs: ndarray, peaks: ndarray, taps: ndarray) -> None:
    """Where `maps * signs` [samples, y, x, channels] peaks in each 3 x 3 window at stride 2."""
    _, height, width, channels = maps.shape
    for n in prange(len(maps)):
        best, where = np.empty(channels, float32), np.zeros(channels, np.int32)
        for y in range(peaks.shape[1]):
            for x in range(peaks.shape[2]):
                best[:], where[:] = -np.inf, 0
                for v in range(max(2 * y - 1, 0), min(2 * y + 2, height)):
                    for u in range(max(2 * x - 1, 0), min(2 * x + 2, width)):
                        row, tap = maps[n, v, u], np.int32(3 * (v - 2 * y + 1) + u - 2 * x + 1)
                        for c in range(channels):
                            value = _get(row, c) * signs[c]
                            # Later taps have higher numbers.
                            where[c] = max(where[c], np.int32(tap * (value > best[c])))
                            best[c] = max(value, best[c])
                result, place = peaks[n, y, x], taps[n, y, x]
                for c in range(channels):
                    _set(result, c, best[c] * signs[c])
                    place[c] = where[c]


@_compiled
def unpool(passed: ndarray, taps: ndarray, maps: ndarray, factors: ndarray, out: ndarray) -> None:
    """As `combine`, for a gradient that belongs to the peaks of `pool`."""
    gain, slope, shift = factors[0], factors[1], factors[2]
    _, height, width, channels = maps.shape
    offsets = np.array([(tap // 3 * (width + 1) + tap % 3) * channels for tap in range(9)], np.uint64)
    for n in prange(len(maps)):
        # With the padding above and to the left.
        spread = np.zeros((height + 1, width + 1, channels), float32)
        flat = spread.reshape(-1)
        for y in range(passed.shape[1]):
            for x in range(passed.shape[2]):
                above, where, corner = passed[n, y, x], taps[n, y, x], 2 * (y * (width + 1) + x) * channels
                for c in range(channels):
                    flat[np.uint64(corner + c) + offsets[where[c]]] += _get(above, c)
        for v in range(height):
            for u in range(width):
                row, total, result = maps[n, v, u], spread[v + 1, u + 1], out[n, v, u]
                for c in range(channels):
                    _set(result, c, total[c] * gain[c] + _get(row, c) * slope[c] + shift[c])
