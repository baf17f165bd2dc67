"""Paired differences between arms."""

from collections.abc import Mapping
from dataclasses import dataclass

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
    name = "spearman_draws" if metric == "spearman" else "errors"
    terms = [(weight, results.runs(arm)[seed].arrays) for arm, weight in contrast.items() for seed in seeds]
    groups = terms[0][1].get("groups")
    for _, arrays in terms:
        # Units pair up only if every run was scored on the same ones.
        if name not in arrays or arrays[name].shape != terms[0][1][name].shape:
            return None
        if groups is not None and not np.array_equal(arrays.get("groups", ()), groups):
            return None
    differences = np.sum([weight * arrays[name].astype(float) for weight, arrays in terms], 0) / len(seeds)
    if name == "spearman_draws":
        return over_draws(differences, groups)
    return None if groups is None else over_groups(differences, groups)
