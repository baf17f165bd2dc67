"""Figures of the features themselves: the paper's Figures 1, 3 and 6, and the map of gaze."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from rnc.report.figures.drawing import PALETTE, Picture, dot_style, finish, round_ticks
from rnc.report.names import method_name
from rnc.report.results import Arm, Results

Arrays = dict[str, np.ndarray]

_MARKERS = "o^sDvPX"
_MOST_CAMERAS_IN_LEGEND = 12
# In inches. Square panels need no layout engine, which would double the time.
_PANEL, _GAP, _HEADING, _KEY = 2.3, 0.12, 0.55, 1.2
_MAP = "A t-SNE map of test features from the lowest seed; it is made without the labels."


class _Row(NamedTuple):
    heading: str
    by_method: dict[str, Arrays]
    # Fills one axes for each method, and the key beside them.
    draw: Callable[[Sequence[Axes], Sequence[Arrays], Axes], None]


def ordinality(results: Results) -> Iterator[Picture]:
    generated = results.has_generated("ordinality")
    maps: dict[bool, list[_Row]] = {False: [], True: []}
    matrices = []
    for dataset in results.datasets("ordinality"):
        info = results.info[dataset]
        maps[info.label_distance == "angular"] += _label_rows(results, "ordinality", dataset)
        arrays = _lowest_seed(results, "ordinality", dataset, "similarity")
        heading = f"{results.label(dataset)}, samples sorted by {info.label_names[0]}"
        matrices.append(_Row(heading, arrays, _similarity))

    caption = f"{_MAP} Features that keep the labels' order give one smooth sweep of colour."
    yield from _grid(maps[False], "embeddings", "Figure 1: Features, coloured by label", caption, generated)
    title, caption = "Gaze features, coloured by each angle", f"{_MAP} The paper has no such figure."
    yield from _grid(maps[True], "gaze_embedding", title, caption, generated)
    caption = (
        "The negative distance between test features, from the lowest seed, each panel on its own scale. "
        "Ordered features fade away from the diagonal."
    )
    yield from _grid(matrices, "similarity", "Figure 3: Similarity of features", caption, generated)


def spurious(results: Results) -> Iterator[Picture]:
    rows = []
    for dataset in results.datasets("spurious"):
        arrays = _lowest_seed(results, "spurious", dataset, "cameras")
        rows += _label_rows(results, "spurious", dataset)
        rows.append(_Row(f"{results.label(dataset)}, by camera", arrays, _by_camera))
    title = "Figure 6: Features, coloured by label and by camera"
    caption = f"{_MAP} Islands of one camera show that the features encode it."
    yield from _grid(rows, "spurious", title, caption, results.has_generated("spurious"))


def _label_rows(results: Results, study: str, dataset: str) -> list[_Row]:
    info, arrays = results.info[dataset], _lowest_seed(results, study, dataset, "embedding")
    return [
        _Row(f"{results.label(dataset)}, by {name}", arrays, partial(_by_label, column, info.unit))
        for column, name in enumerate(info.label_names)
    ]


def _lowest_seed(results: Results, study: str, dataset: str, needed: str) -> dict[str, Arrays]:
    found: dict[str, Arrays] = {}
    for method in results.methods(study, dataset):
        for run in results.runs(Arm(study, dataset, method)).values():
            if needed in run.arrays:
                found.setdefault(method, run.arrays)
    return found


def _grid(rows: Sequence[_Row], name: str, title: str, caption: str, generated: bool) -> Iterator[Picture]:
    if not (rows := [row for row in rows if row.by_method]):
        return
    step, pitch = _PANEL + _GAP, _PANEL + _HEADING + _GAP
    width = max(_GAP + step * max(len(row.by_method) for row in rows) + _KEY, 4.4)
    figure = Figure((width, height := pitch * len(rows)))

    def place(left: float, bottom: float, wide: float) -> Axes:
        return figure.add_axes((left / width, bottom / height, wide / width, _PANEL / height))

    for number, row in enumerate(rows):
        bottom = height - pitch * (number + 1) + _GAP
        figure.text(_GAP / width, (bottom + _PANEL + 0.32) / height, row.heading, size=10, weight="bold")
        axes = [place(_GAP + step * i, bottom, _PANEL) for i in range(len(row.by_method))]
        for ax, method in zip(axes, row.by_method, strict=True):
            ax.set(xticks=[], yticks=[])
            ax.set_title(method_name(method), y=1, pad=4)
            ax.spines[:].set(visible=True, color="#cccccc")
        row.draw(axes, list(row.by_method.values()), place(_GAP + step * len(axes), bottom, 0.12))
    yield finish(figure, name, title, caption, generated)


def _by_label(column: int, unit: str, axes: Sequence[Axes], runs: Sequence[Arrays], key: Axes) -> None:
    labels = np.concatenate([run["labels"][:, column] for run in runs])
    for ax, run in zip(axes, runs, strict=True):
        points = _mixed(run)
        x, y = run["embedding"][points].T
        dots = ax.scatter(x, y, c=run["labels"][points, column], **dot_style(len(points)))
        dots.set_clim(labels.min(), labels.max())
    key.figure.colorbar(dots, key, ticks=round_ticks(), label=unit)


def _by_camera(axes: Sequence[Axes], runs: Sequence[Arrays], key: Axes) -> None:
    names = [name.decode() for name in runs[0]["camera_names"]]
    for code in range(len(names)):
        # Seven colours are all that can be told apart, so each is used again with another shape.
        lap, place = divmod(code, len(PALETTE))
        colour, marker = PALETTE[place], _MARKERS[(place + lap) % len(_MARKERS)]
        key.scatter([], [], 30, color=colour, marker=marker, linewidths=0)
        for ax, run in zip(axes, runs, strict=True):
            x, y = run["embedding"][run["cameras"] == code].T
            ax.scatter(x, y, color=colour, marker=marker, **dot_style(len(run["cameras"])))
    key.set_axis_off()
    if len(names) > _MOST_CAMERAS_IN_LEGEND:
        note = f"{len(names)} cameras,\ntold apart by\ncolour and\nshape"
        key.text(0, 0.5, note, va="center", transform=key.transAxes)
    else:
        key.legend(key.collections, names, loc="center left", borderaxespad=0, handletextpad=0)


def _similarity(axes: Sequence[Axes], runs: Sequence[Arrays], key: Axes) -> None:
    for ax, run in zip(axes, runs, strict=True):
        # The diagonal and a few outliers would take most of the colours.
        low, high = np.percentile(run["similarity"], [2, 98])
        scaled = (run["similarity"] - low) / (high - low or 1)
        image = ax.imshow(scaled, cmap="magma", vmin=0, vmax=1, interpolation="none")
    bar = key.figure.colorbar(image, key, label="Features")
    bar.set_ticks([0.03, 0.97], labels=["far", "near"])


def _mixed(run: Arrays) -> np.ndarray:
    """A fixed drawing order in which no range of labels covers another."""
    return np.random.default_rng(0).permutation(len(run["embedding"]))
