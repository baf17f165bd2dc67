"""Compiled code that carries out a recipe (see draws.py). It releases the GIL, so threads scale.

A view is worked on as three float32 planes in 0..255, which stay in the CPU's cache, and is rounded once.
Everything compiled is in this file, because Numba's cache notices changes to this file only.
"""

import numpy as np
from numba import njit
from numpy import float32

from rnc.augment.draws import BRIGHTNESS, CONTRAST, SATURATION

_compiled = njit(nogil=True, cache=True, fastmath=True, error_model="numpy")


@_compiled
def render(image: np.ndarray, recipes: np.ndarray, views: np.ndarray) -> None:
    """Fill uint8 `views` [n, size, size, 3] from a contiguous uint8 `image` [h, w, 3] and n recipes."""
    size = views.shape[1]
    planes = np.empty((3, size * size), float32)
    red, green, blue = planes[0], planes[1], planes[2]
    for index in range(len(recipes)):
        recipe = recipes[index]
        _resample(image, recipe, size, red, green, blue)
        if recipe.jitter:
            for step in recipe.order:
                _jitter(step, recipe.factors[step], red, green, blue)
        if recipe.greyscale:
            _jitter(SATURATION, float32(0), red, green, blue)
        pixels = views[index].reshape(-1)
        for i in range(len(red)):
            pixels[3 * i] = np.int32(red[i] + float32(0.5))
            pixels[3 * i + 1] = np.int32(green[i] + float32(0.5))
            pixels[3 * i + 2] = np.int32(blue[i] + float32(0.5))


@_compiled
def _filter(extent: int, resized: int, offset: int, size: int) -> tuple[np.ndarray, np.ndarray]:
    """Antialiased bilinear resampling along one axis: each output's first input, and weights [size, taps]."""
    scale = extent / resized
    radius = max(scale, 1.0)
    taps = min(int(np.ceil(2 * radius)), extent)
    firsts, weights = np.empty(size, np.int64), np.empty((size, taps), float32)
    for i in range(size):
        centre = (offset + i + 0.5) * scale - 0.5
        firsts[i] = first = min(max(int(centre - radius + 1), 0), extent - taps)
        total = 0.0
        for tap in range(taps):
            weights[i, tap] = weight = max(radius - abs(first + tap - centre), 0.0)
            total += weight
        for tap in range(taps):
            weights[i, tap] *= 1 / total
    return firsts, weights


@_compiled
def _resample(
    image: np.ndarray, recipe: np.record, size: int, red: np.ndarray, green: np.ndarray, blue: np.ndarray
) -> None:
    tops, row_weights = _filter(recipe.extent[0], recipe.resized[0], recipe.offset[0], size)
    lefts, column_weights = _filter(recipe.extent[1], recipe.resized[1], recipe.offset[1], size)
    values = image.reshape(-1)
    line = np.empty(3 * recipe.extent[1], float32)
    # Unsigned indices spare Numba its test for negative ones, which would prevent vectorising.
    for y in range(size):
        line[:] = 0
        for tap in range(row_weights.shape[1]):
            start = 3 * ((recipe.corner[0] + tops[y] + tap) * image.shape[1] + recipe.corner[1])
            weight = row_weights[y, tap]
            for i in range(len(line)):
                line[i] += weight * float32(values[np.uint64(start + i)])
        for x in range(size):
            r = g = b = float32(0)
            for tap in range(column_weights.shape[1]):
                weight, i = column_weights[x, tap], 3 * (lefts[x] + tap)
                r += weight * line[np.uint64(i)]
                g += weight * line[np.uint64(i + 1)]
                b += weight * line[np.uint64(i + 2)]
            at = np.uint64(y * size + (size - 1 - x if recipe.flip else x))
            red[at], green[at], blue[at] = r, g, b


@_compiled
def _jitter(step: int, factor: float32, red: np.ndarray, green: np.ndarray, blue: np.ndarray) -> None:
    if step > SATURATION:
        _turn_hue(factor, red, green, blue)
        return
    # The other three blend each pixel with black, the image's mean grey, or the pixel's own grey.
    rest, mean = float32(1) - factor, float32(0)
    if step == CONTRAST:
        for i in range(len(red)):
            mean += _grey(red[i], green[i], blue[i])
        mean /= float32(len(red))
    for i in range(len(red)):
        r, g, b = red[i], green[i], blue[i]
        base = rest * (mean if step in (BRIGHTNESS, CONTRAST) else _grey(r, g, b))
        red[i] = _clip(factor * r + base, 255)
        green[i] = _clip(factor * g + base, 255)
        blue[i] = _clip(factor * b + base, 255)


@_compiled
def _turn_hue(turns: float32, red: np.ndarray, green: np.ndarray, blue: np.ndarray) -> None:
    for i in range(len(red)):
        r, g, b = red[i], green[i], blue[i]
        high = max(r, g, b)
        chroma = high - min(r, g, b)
        # The hue in sixths of a turn, multiplied by the chroma so that nothing is divided.
        hue = (
            g - b if high == r else b - r + float32(2) * chroma if high == g else r - g + float32(4) * chroma
        )
        hue += float32(6) * turns * chroma
        red[i] = high - _shortfall(hue, chroma)
        green[i] = high - _shortfall(hue - float32(2) * chroma, chroma)
        blue[i] = high - _shortfall(hue - float32(4) * chroma, chroma)


@_compiled
def _shortfall(hue: float32, chroma: float32) -> float32:
    """How far a primary lies below the brightest one, at `hue` from that primary's own."""
    return _clip(min(abs(hue), abs(float32(6) * chroma - abs(hue))) - chroma, chroma)


@_compiled
def _grey(r: float32, g: float32, b: float32) -> float32:
    return float32(0.299) * r + float32(0.587) * g + float32(0.114) * b


@_compiled
def _clip(value: float32, highest: float32 | int) -> float32:
    return min(max(value, float32(0)), float32(highest))
