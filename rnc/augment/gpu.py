"""Carrying out a batch's recipes (see draws.py) on a GPU, as kernels.py does on a CPU."""

# Triton reads annotations as types of its own, so the kernels have only those.
# mypy: allow-untyped-defs

from collections.abc import Sequence

import numpy as np
import torch
import triton
import triton.language as tl
from torch import Tensor

from rnc.augment import draws

_BRIGHTNESS, _CONTRAST, _SATURATION = map(tl.constexpr, (draws.BRIGHTNESS, draws.CONTRAST, draws.SATURATION))
_FIELDS = ("corner", "extent", "resized", "offset", "order", "jitter", "flip", "greyscale")
# Where each field begins in a row of `pack`, after the image's first byte and its width.
_CORNER, _EXTENT, _RESIZED, _OFFSET, _ORDER, _JITTER, _FLIP, _GREYSCALE, _ROW = map(
    tl.constexpr, (2, 4, 6, 8, 10, 14, 15, 16, 17)
)


def pack(images: Sequence[np.ndarray], recipes: np.ndarray) -> list[Tensor]:
    """What `render` takes, from uint8 images and their recipes [images, views]."""
    sizes, widths = np.array([(image.size, image.shape[1]) for image in images]).T
    pixels = torch.empty(sizes.sum(), dtype=torch.uint8, pin_memory=torch.cuda.is_available())
    np.concatenate([image.ravel() for image in images], out=pixels.numpy())
    places = np.stack([sizes.cumsum() - sizes, widths], 1)[:, None].repeat(recipes.shape[1], 1)
    rows = np.dstack([places, *(recipes[name] for name in _FIELDS)])
    return [pixels, torch.from_numpy(rows), torch.from_numpy(recipes["factors"].copy())]


def render(pixels: Tensor, rows: Tensor, factors: Tensor, *, size: int) -> Tensor:
    """uint8 [images, views, size, size, 3]"""
    views = pixels.new_empty(*rows.shape[:2], size, size, 3)
    planes = torch.empty_like(views, dtype=torch.float32)
    with torch.cuda.device(pixels.get_device()):
        _render[(rows.shape[:2].numel(),)](pixels, rows, factors, planes, views, size, 1024, num_warps=16)
    return views


@triton.jit
def _render(pixels, rows, factors, planes, views, SIZE: tl.constexpr, BLOCK: tl.constexpr):
    """One view. Contrast needs its mean grey, so it passes through `planes` just before that step."""
    view = tl.program_id(0).to(tl.int64)
    row, factors, area = rows + view * _ROW, factors + view * 4, SIZE * SIZE
    planes, views = planes + view * area * 3, views + view * area * 3
    steps, before_contrast = 4 * tl.load(row + _JITTER).to(tl.int32), 0
    for number in range(steps):
        before_contrast += tl.where(tl.load(row + _ORDER + number) == _CONTRAST, number, 0)

    greys = tl.zeros([BLOCK], tl.float32)
    for start in range(0, SIZE * SIZE, BLOCK):
        at = start + tl.arange(0, BLOCK)
        x = tl.where(tl.load(row + _FLIP) != 0, SIZE - 1 - at % SIZE, at % SIZE)
        r, g, b = _resample(pixels, row, tl.minimum(at // SIZE, SIZE - 1), x)
        r, g, b = _jitter(r, g, b, row, factors, 0, before_contrast, 0.0)
        greys += tl.where(at < area, _grey(r, g, b), 0)
        tl.store(planes + at, r, at < area)
        tl.store(planes + area + at, g, at < area)
        tl.store(planes + 2 * area + at, b, at < area)
    mean = tl.sum(greys) / area
    tl.debug_barrier()

    for start in range(0, SIZE * SIZE, BLOCK):
        at = start + tl.arange(0, BLOCK)
        r = tl.load(planes + at, at < area, 0)
        g = tl.load(planes + area + at, at < area, 0)
        b = tl.load(planes + 2 * area + at, at < area, 0)
        r, g, b = _jitter(r, g, b, row, factors, before_contrast, steps, mean)
        if tl.load(row + _GREYSCALE) != 0:
            r = _clip(_grey(r, g, b), 255.0)
            g, b = r, r
        tl.store(views + 3 * at, (r + 0.5).to(tl.uint8), at < area)
        tl.store(views + 3 * at + 1, (g + 0.5).to(tl.uint8), at < area)
        tl.store(views + 3 * at + 2, (b + 0.5).to(tl.uint8), at < area)


@triton.jit
def _filter(row, outputs):
    """Along one axis: each output's centre and first input, the filter's radius, and its number of taps."""
    extent = tl.load(row + _EXTENT).to(tl.int32)
    scale = extent / tl.load(row + _RESIZED).to(tl.float32)
    radius = tl.maximum(scale, 1.0)
    taps = tl.minimum(tl.ceil(2 * radius).to(tl.int32), extent)
    centres = (tl.load(row + _OFFSET).to(tl.int32) + outputs + 0.5) * scale - 0.5
    firsts = tl.minimum(tl.maximum((centres - radius + 1).to(tl.int32), 0), extent - taps)
    return centres, firsts, radius, taps


@triton.jit
def _resample(pixels, row, y, x):
    middles, tops, height, lines = _filter(row, y)
    centres, lefts, width, taps = _filter(row + 1, x)
    stride = 3 * tl.load(row + 1).to(tl.int32)
    crop = pixels + tl.load(row) + tl.load(row + _CORNER) * stride + 3 * tl.load(row + _CORNER + 1)
    total = tl.zeros_like(centres)
    r, g, b = total, total, total
    for line in range(lines):
        line_weight = tl.maximum(height - tl.abs(tops + line - middles), 0)
        for tap in range(taps):
            weight = line_weight * tl.maximum(width - tl.abs(lefts + tap - centres), 0)
            source = crop + ((tops + line) * stride + 3 * (lefts + tap))
            r += weight * tl.load(source).to(tl.float32)
            g += weight * tl.load(source + 1).to(tl.float32)
            b += weight * tl.load(source + 2).to(tl.float32)
            total += weight
    return r / total, g / total, b / total


@triton.jit
def _jitter(r, g, b, row, factors, first, stop, mean):
    for number in range(first, stop):
        step = tl.load(row + _ORDER + number)
        factor = tl.load(factors + step)
        if step > _SATURATION:
            high = tl.maximum(r, tl.maximum(g, b))
            chroma = high - tl.minimum(r, tl.minimum(g, b))
            hue = tl.where(high == r, g - b, tl.where(high == g, b - r + 2 * chroma, r - g + 4 * chroma))
            hue += 6 * factor * chroma
            r = high - _shortfall(hue, chroma)
            g = high - _shortfall(hue - 2 * chroma, chroma)
            b = high - _shortfall(hue - 4 * chroma, chroma)
        else:
            towards = tl.where(step == _BRIGHTNESS, 0, tl.where(step == _CONTRAST, mean, _grey(r, g, b)))
            base = (1 - factor) * towards
            r = _clip(factor * r + base, 255.0)
            g = _clip(factor * g + base, 255.0)
            b = _clip(factor * b + base, 255.0)
    return r, g, b


@triton.jit
def _shortfall(hue, chroma):
    return _clip(tl.minimum(tl.abs(hue), tl.abs(6 * chroma - tl.abs(hue))) - chroma, chroma)


@triton.jit
def _grey(r, g, b):
    return 0.299 * r + 0.587 * g + 0.114 * b


@triton.jit
def _clip(value, highest):
    return tl.minimum(tl.maximum(value, 0), highest)
