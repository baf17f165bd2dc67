"""What went into a store and what did not, counted as it streams past."""

from array import array
from collections import Counter, defaultdict
from collections.abc import Iterable
from itertools import combinations
from typing import Any

import numpy as np

from rnc.prepare.reading import LeftOut, Note
from rnc.store import SPLITS, Sample, Split, StoreInfo


class Tally:
    def __init__(self, info: StoreInfo, left_out: list[LeftOut]) -> None:
        self.info, self.left_out = info, left_out
        self.notes: list[Note] = []
        self.splits: Counter[Split] = Counter()
        self._labels = {split: array("d") for split in SPLITS}
        self._groups: dict[str, dict[Split, set[str]]] = defaultdict(lambda: {s: set() for s in SPLITS})

    def add(self, parts: Iterable[Sample | LeftOut | Note]) -> None:
        for part in parts:
            if isinstance(part, LeftOut):
                self.left_out.append(part)
            elif isinstance(part, Note):
                self.notes.append(part)
            else:
                self.splits[part.split] += 1
                self._labels[part.split].extend(part.label)
                for name, member in part.groups.items():
                    self._groups[name][part.split].add(member)

    def labels(self, split: Split) -> np.ndarray:
        """[samples, k]"""
        return np.array(self._labels[split]).reshape(-1, len(self.info.label_names))

    def facts(self) -> dict[str, Any]:
        """The content of card.json."""
        return {
            "dataset": self.info.dataset,
            "generated": self.info.generated,
            "unit": self.info.unit,
            "samples": {split: self.splits[split] for split in SPLITS},
            "labels": {
                name: {split: _spread(self.labels(split)[:, k]) for split in SPLITS if self.splits[split]}
                for k, name in enumerate(self.info.label_names)
            },
            "groups": {
                name: {split: len(members[split]) for split in SPLITS}
                | {f"{a}_and_{b}": len(members[a] & members[b]) for a, b in combinations(SPLITS, 2)}
                for name, members in self._groups.items()
            },
            "left_out": self._reasons(),
        }

    def summary(self) -> str:
        counts = ", ".join(f"{self.splits[split]:,} {split}" for split in SPLITS)
        kind = "generated samples" if self.info.generated else "samples"
        return "\n".join(
            [f"{self.info.dataset}: {self.splits.total():,} {kind} ({counts})"]
            + [f"  left out: {count:,} {reason}" for reason, count in self._reasons().items()]
        )

    def _reasons(self) -> dict[str, int]:
        return dict(Counter(left.reason for left in self.left_out).most_common())


def _spread(values: np.ndarray) -> dict[str, float]:
    spread = {"min": values.min(), "median": np.median(values), "max": values.max()}
    return {name: _rounded(v) for name, v in (spread | {"mean": values.mean(), "sd": values.std()}).items()}


def _rounded(value: float) -> float:
    return round(float(value), 4) if abs(value) >= 1 else float(f"{value:.4g}")
