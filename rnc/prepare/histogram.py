"""The card's label histograms. Pillow draws them in less time than Matplotlib takes to import."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from rnc.store import Split, StoreInfo

_PANEL_WIDTH, _PANEL_HEIGHT, _MARGIN = 400, 280, 50
_BINS, _TICKS = 30, 5
_COLOURS = {"train": "#0072b2", "val": "#e69f00", "test": "#009e73"}


def draw_histograms(path: Path, info: StoreInfo, labels: Mapping[Split, np.ndarray]) -> None:
    """A row of panels for each of the k labels and a column for each split, from [samples, k] arrays."""
    image = Image.new("RGB", (_PANEL_WIDTH * len(labels), _PANEL_HEIGHT * len(info.label_names)), "white")
    for row, name in enumerate(info.label_names):
        edges = _edges(np.concatenate([values[:, row] for values in labels.values()]))
        for column, (split, values) in enumerate(labels.items()):
            title = f"{split}: {len(values):,} {'generated ' * info.generated}samples"
            counts = np.histogram(values[:, row], edges)[0]
            panel = _panel(counts, edges, title, f"{name} ({info.unit})", _COLOURS[split])
            image.paste(panel, (column * _PANEL_WIDTH, row * _PANEL_HEIGHT))
    image.save(path)


def _edges(values: np.ndarray) -> np.ndarray:
    if (values != values.round()).any():
        return np.histogram_bin_edges(values, _BINS)
    # Bins that hold unequal numbers of integers would show a comb that is not in the data.
    width = np.ceil((np.ptp(values) + 1) / _BINS)
    return np.arange(values.min(), values.max() + width + 1, width)


def _panel(counts: np.ndarray, edges: np.ndarray, title: str, axis: str, colour: str) -> Image.Image:
    panel = Image.new("RGB", (_PANEL_WIDTH, _PANEL_HEIGHT), "white")
    draw, font = ImageDraw.Draw(panel), ImageFont.load_default(13)
    left, right, top, bottom = _MARGIN, _PANEL_WIDTH - _MARGIN // 2, _MARGIN, _PANEL_HEIGHT - _MARGIN
    across = np.linspace(left, right, len(edges)).tolist()
    for start, end, count in zip(across, across[1:], counts, strict=False):
        if count:
            draw.rectangle(
                (start, bottom - max(1, count / counts.max() * (bottom - top)), end - 1, bottom), colour
            )
    draw.line((left, top, left, bottom, right, bottom), "black")
    for tick in np.unique(np.linspace(0, len(edges) - 1, _TICKS).round().astype(int)):
        draw.line((across[tick], bottom, across[tick], bottom + 4), "black")
        draw.text((across[tick], bottom + 7), f"{edges[tick]:.3g}", "black", font, "mt")
    draw.text((left - 4, top), f"{counts.max():,}", "black", font, "rm")
    draw.text((left - 4, bottom), "0", "black", font, "rm")
    draw.text(((left + right) / 2, top / 2), title, "black", font, "mm")
    draw.text(((left + right) / 2, bottom + 26), axis, "black", font, "mt")
    return panel
