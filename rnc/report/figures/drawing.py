"""What all figures share: their look, and the same bytes from the same findings."""

import io
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import matplotlib.style
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from rnc.report.names import NO_EVIDENCE
from rnc.report.results import Results

# Okabe and Ito's palette, which readers with any common colour blindness can tell apart.
PALETTE = ("#0072B2", "#D55E00", "#009E73", "#E69F00", "#CC79A7", "#56B4E9", "#000000")
BLUE, VERMILION = PALETTE[:2]
DPI = 160
_PANELS_PER_ROW = 3
_STYLE = {
    "font.size": 9,
    "axes.titlesize": 10,
    "figure.constrained_layout.h_pad": 0.08,
    "figure.constrained_layout.w_pad": 0.1,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "grid.color": "#e4e4e4",
    "legend.frameon": False,
    # A dollar sign in a name is not a formula.
    "text.parse_math": False,
    # Publishers refuse the default, Type 3.
    "pdf.fonttype": 42,
}


@dataclass(frozen=True)
class Picture:
    name: str
    title: str
    caption: str
    inches: float
    png: bytes
    pdf: bytes


@contextmanager
def house_style() -> Iterator[None]:
    """Figures are drawn within this, whatever the user's matplotlibrc says."""
    with matplotlib.style.context(["default", _STYLE]):
        yield


def panels(
    results: Results, datasets: Sequence[str], width: float, height: float
) -> tuple[Figure, list[Axes]]:
    """One titled panel of the given inches for each dataset."""
    return titled_panels([results.label(dataset) for dataset in datasets], width, height)


def titled_panels(titles: Sequence[str], width: float, height: float) -> tuple[Figure, list[Axes]]:
    rows = -(-len(titles) // _PANELS_PER_ROW)
    columns = -(-len(titles) // rows)
    figure = Figure((width * columns + 0.6, height * rows + 0.3), layout="constrained")
    return figure, [figure.add_subplot(rows, columns, i + 1, title=title) for i, title in enumerate(titles)]


def dot_style(count: int) -> dict[str, Any]:
    return {"s": min(max(5000 / count, 3), 18), "linewidths": 0, "rasterized": True}


def round_ticks() -> MaxNLocator:
    return MaxNLocator(6, steps=[1, 2, 5, 10])


def finish(figure: Figure, name: str, title: str, caption: str, generated: bool) -> Picture:
    png, pdf = io.BytesIO(), io.BytesIO()
    figure.savefig(png, format="png", dpi=DPI, metadata={"Software": None})
    # Laying out takes as long as drawing, and once is enough.
    figure.set_layout_engine(None)
    figure.savefig(pdf, format="pdf", dpi=DPI, metadata={"CreationDate": None, "Title": title})
    caption = f"{caption} {NO_EVIDENCE}" if generated else caption
    return Picture(name, title, caption, figure.get_figwidth(), png.getvalue(), pdf.getvalue())
