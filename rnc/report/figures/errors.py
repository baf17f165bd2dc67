"""Figures of test errors: the paper's Figures 4 and 5, and RnC's gain by head and by corruption."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import cycle
from typing import Any

import numpy as np

from rnc.report.contrasts import between
from rnc.report.figures.drawing import BLUE, PALETTE, VERMILION, Picture, finish, panels, round_ticks
from rnc.report.names import GAIN, L1, MINUS, ONE_SEED, RNC, method_name
from rnc.report.results import Arm, Results


def heads(results: Results) -> Iterator[Picture]:
    gains = {}
    for dataset in results.datasets("heads"):
        pairs = {h: (Arm("heads", dataset, f"rnc({h})"), Arm("heads", dataset, h)) for h in results.heads()}
        if found := {head: gain for head, pair in pairs.items() if (gain := between(results, *pair))}:
            gains[dataset] = found
    if not gains:
        return
    figure, axes = panels(results, list(gains), 3.6, 2.3)
    for ax, (dataset, found) in zip(axes, gains.items(), strict=True):
        ax.axvline(0, color="#555555", linewidth=0.8)
        for row, gain in enumerate(found.values()):
            if gain.interval:
                ax.plot([gain.interval.low, gain.interval.high], [row, row], color=BLUE, linewidth=1.4)
            ax.plot(gain.mean, row, "o", color=BLUE, markerfacecolor=BLUE if gain.sign else "white")
        ax.set_yticks(range(len(found)), map(method_name, found))
        ax.set(ylim=(len(found) - 0.4, -0.6), xlabel=f"{results.error_label(dataset)}, RnC(X) {MINUS} X")
        ax.xaxis.set_major_locator(round_ticks())
    caption = (
        "Paired differences with 95% intervals; left of zero, RnC is better. A point is filled when its "
        "interval accounts for seeds and test set, and excludes zero."
    )
    if any(gain.seeds == 1 for found in gains.values() for gain in found.values()):
        caption += f" {ONE_SEED}"
    title = "The change in error that RnC brings to each head"
    yield finish(figure, "heads_differences", title, caption, results.has_generated("heads"))


def corruption(results: Results) -> Iterator[Picture]:
    title, x_label = "Figure 4: Error under corruption", "Severity (0 is clean)"
    yield from _curves(results, "corruption", title, x_label, results.severity_settings, log=False)

    gains = {dataset: _gain_by_type(results, dataset) for dataset in results.datasets("corruption")}
    if not (gains := {dataset: gain for dataset, gain in gains.items() if np.isfinite(gain).any()}):
        return
    figure, axes = panels(results, list(gains), 3.7, 1 + 0.15 * max(map(len, gains.values())))
    for ax, (dataset, gain) in zip(axes, gains.items(), strict=True):
        reach = np.nanmax(np.abs(gain)) or 1
        image = ax.imshow(
            gain, cmap="RdBu_r", vmin=-reach, vmax=reach, aspect="auto", interpolation="nearest"
        )
        ax.set_xticks(range(gain.shape[1]), map(str, results.severities(dataset)))
        ax.set_yticks(range(len(gain)), [k.replace("_", " ") for k in results.corruptions(dataset)], size=8)
        ax.set_xlabel("Severity")
        figure.colorbar(image, ticks=round_ticks(), label=f"{results.error_label(dataset)}, {GAIN}")
    title, caption = "The change in error under each corruption", "Mean over seeds. In blue, RnC is better."
    yield finish(figure, "corruption_types", title, caption, results.has_generated("corruption"))


def data_efficiency(results: Results) -> Iterator[Picture]:
    title = "Figure 5: Error with less training data"
    yield from _curves(results, "data_efficiency", title, "Training size", results.size_settings, log=True)


def _curves(
    results: Results,
    study: str,
    title: str,
    x_label: str,
    settings: Callable[[str], Mapping[int, str]],
    *,
    log: bool,
) -> Iterator[Picture]:
    if not (datasets := results.datasets(study)):
        return
    figure, axes = panels(results, datasets, 3.5, 2.7)
    for ax, dataset in zip(axes, datasets, strict=True):
        for method, look in _looks(results.methods(study)).items():
            arms = {x: Arm(study, dataset, method, setting) for x, setting in settings(dataset).items()}
            if not (scores := {x: score for x, arm in arms.items() if (score := results.score(arm))}):
                continue
            mean, sd = np.array([(score.mean, score.sd or 0) for score in scores.values()]).T
            name = method_name(method)
            ax.plot(list(scores), mean, label=name, **look)
            ax.fill_between(list(scores), mean - sd, mean + sd, color=look["color"], alpha=0.2, linewidth=0)
            if paper := {x: score.published for x, score in scores.items() if score.published is not None}:
                ax.plot(list(paper), list(paper.values()), ":", mfc="white", label=f"{name}, paper", **look)
        if log:
            ax.set_xscale("log")
            ax.minorticks_off()
        ax.set_xticks(list(settings(dataset)), [f"{x:,}" for x in settings(dataset)])
        ax.set(xlabel=x_label, ylabel=results.error_label(dataset))
        ax.grid(axis="y")
        if ax.lines:
            ax.legend(loc="upper right" if log else "upper left")
    caption = "Mean over seeds, in a band of one SD where there are several."
    yield finish(figure, study, title, caption, results.has_generated(study))


def _looks(methods: Sequence[str]) -> dict[str, dict[str, Any]]:
    """L1 and RnC(L1) look the same in every figure, whichever others there are."""
    others = zip((m for m in methods if m not in (L1, RNC)), cycle(zip(PALETTE[2:], "^DvPX", strict=True)))
    looks = {L1: (VERMILION, "s"), RNC: (BLUE, "o"), **dict(others)}
    return {
        m: {"color": colour, "marker": marker, "markersize": 4.5} for m, (colour, marker) in looks.items()
    }


def _gain_by_type(results: Results, dataset: str) -> np.ndarray:
    """[types, severities], NaN where either method is absent."""

    def gain(setting: str) -> float:
        rnc, l1 = (Arm("corruption", dataset, method, setting) for method in (RNC, L1))
        found = between(results, rnc, l1)
        return found.mean if found else np.nan

    levels = results.severities(dataset)
    return np.array([[gain(f"{kind}:{level}") for level in levels] for kind in results.corruptions(dataset)])
