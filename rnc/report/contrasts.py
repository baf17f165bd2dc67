"""Paired differences between arms."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import product

import numpy as np

from rnc.report.intervals import Interval, Spread, interval, over_draws, over_groups, over_seeds
from rnc.report.results import Arm, Results

# A weighted sum of arms on one dataset. {a: 1, b: -1} is a minus b.
Contrast = Mapping[Arm, float]


@dataclass(frozen=True)
class Difference:
    mean: float
    # Without several test groups there is none. With one seed it covers the test set alone.
    interval: Interval | None
    seeds: int
    decimals: int
    published: float | None = None

    @property
    def sign(self) -> int:
        """The direction that holds across seeds and test sets, or 0 if none is shown."""
        return self.interval.sign if self.interval and self.seeds > 1 else 0


def between(results: Results, first: Arm, second: Arm, metric: str | None = None) -> Difference | None:
    """`first` minus `second`, by default in the dataset's error."""
    return None if first == second else measure(results, {first: 1, second: -1}, metric)


def measure(results: Results, contrast: Contrast, metric: str | None = None) -> Difference | None:
    """The contrast on the seeds that all of its arms share; None if they share none."""
    first = next(iter(contrast))
    metric = metric or results.error(first.dataset)
    values = {arm: results.values(arm, metric) for arm in contrast}
    if not (seeds := sorted(set.intersection(*map(set, values.values())))):
        return None
    by_seed = np.array([sum(weight * values[arm][s] for arm, weight in contrast.items()) for s in seeds])
    mean = float(by_seed.mean())

    of_seeds, of_test_set = over_seeds(by_seed), _test_set_spread(results, contrast, metric, seeds)
    bounds = interval(mean, of_test_set, *filter(None, [of_seeds])) if of_test_set else None

    papers = [results.published(arm, metric) for arm in contrast]
    published = None if None in papers else float(np.dot(np.array(papers), list(contrast.values())))
    return Difference(mean, bounds, len(seeds), results.decimals(first, metric), published)


def _test_set_spread(results: Results, contrast: Contrast, metric: str, seeds: list[int]) -> Spread | None:
    """A contrast may span several test sets, such as two transfer targets, if it is paired within each."""
    name = "spearman_draws" if metric == "spearman" else "errors"
    by_test_set = defaultdict(list)
    for (arm, weight), seed in product(contrast.items(), seeds):
        if name not in (arrays := results.runs(arm)[seed].arrays):
            return None
        units = (arrays[name].shape, tuple(arrays.get("groups", ())))
        by_test_set[units].append((weight / len(seeds), arrays))
    spreads = []
    for terms in by_test_set.values():
        if not (spread := _paired_spread(terms, name)):
            return None
        spreads.append(spread)
    # The sets may overlap, so their deviations are added as if they moved together.
    return Spread(sum(s.variance**0.5 for s in spreads) ** 2, min(s.freedom for s in spreads))


def _paired_spread(terms: list[tuple[float, dict[str, np.ndarray]]], name: str) -> Spread | None:
    if not np.isclose(sum(weight for weight, _ in terms), 0):
        return None
    differences = np.sum([weight * arrays[name].astype(float) for weight, arrays in terms], 0)
    groups = terms[0][1].get("groups")
    if name == "spearman_draws":
        return over_draws(differences, groups)
    return None if groups is None else over_groups(differences, groups)
