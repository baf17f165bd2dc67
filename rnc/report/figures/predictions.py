"""Predicted against true, for one model."""

from collections.abc import Sequence

import numpy as np

from rnc.conformal import PERCENT
from rnc.report.figures.drawing import (
    BLUE,
    Picture,
    dot_style,
    finish,
    house_style,
    round_ticks,
    titled_panels,
)


def predicted_against_true(
    names: Sequence[str], labels: np.ndarray, predictions: np.ndarray, radii: Sequence[float] | None
) -> Picture:
    """A panel for each of the k targets of [samples, k] arrays, with the band of its interval."""
    with house_style():
        figure, axes = titled_panels(names, 3.6, 3.7)
        for i, ax in enumerate(axes):
            ax.scatter(labels[:, i], predictions[:, i], color=BLUE, alpha=0.6, **dot_style(len(labels)))
            limits = [*ax.get_xlim(), *ax.get_ylim()]
            ends = np.array([min(limits), max(limits)])
            ax.plot(ends, ends, color="#555555", linewidth=0.8)
            if radii:
                band = ends - radii[i], ends + radii[i]
                ax.fill_between(ends, *band, color=BLUE, alpha=0.1, linewidth=0, label=f"{PERCENT}% interval")
                ax.legend(loc="upper left")
            ax.set(xlim=ends, ylim=ends, xlabel="True", ylabel="Predicted")
            ax.xaxis.set_major_locator(round_ticks())
            ax.yaxis.set_major_locator(round_ticks())
        return finish(figure, "held_out", "Predicted against true", "On held-out rows.", generated=False)
