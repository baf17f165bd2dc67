"""What the reader chose, for the user to check."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np

from rnc.prepare.reading import LeftOut
from rnc.store import SPLITS, Split

_MOST_NAMED = 30


@dataclass
class Account:
    # By column: what it is taken for, or why it is not used.
    used: dict[str, str] = field(default_factory=dict)
    dropped: dict[str, str] = field(default_factory=dict)
    left_out: list[LeftOut] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    samples: Counter[Split] = field(default_factory=Counter)
    # Of each split's rows: [rows, k].
    labels: dict[Split, np.ndarray] = field(default_factory=dict)

    def leave_out(self, rows: Iterable[object], reason: str) -> None:
        self.left_out += [LeftOut(str(row), reason) for row in rows]

    def choices(self) -> list[str]:
        return [
            *_by_text("Used as {}: {}", self.used),
            *_by_text("Not used ({}): {}", self.dropped),
            *self.notes,
        ]

    def lines(self) -> list[str]:
        counts = ", ".join(f"{self.samples[split]:,} {split}" for split in SPLITS)
        return [
            f"{self.samples.total():,} samples: {counts}",
            *self.choices(),
            *left_out_lines(self.left_out),
        ]


def left_out_lines(left_out: Sequence[LeftOut]) -> list[str]:
    first = {left.reason: left for left in reversed(left_out)}
    return [
        f"Left out {count:,} {'row' if count == 1 else 'rows'} ({reason}), first row {first[reason].id} "
        f"{first[reason].detail}".rstrip()
        for reason, count in Counter(left.reason for left in left_out).most_common()
    ]


def _by_text(line: str, texts: dict[str, str]) -> list[str]:
    columns: dict[str, list[str]] = {}
    for column, text in texts.items():
        columns.setdefault(text, []).append(column)
    return [
        line.format(text, ", ".join(names[:_MOST_NAMED]))
        + (f" and {len(names) - _MOST_NAMED:,} more" if len(names) > _MOST_NAMED else "")
        for text, names in columns.items()
    ]
