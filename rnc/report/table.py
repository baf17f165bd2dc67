"""A table, apart from the format that it is written in."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby
from typing import NamedTuple, Self

from rnc.report.contrasts import Difference
from rnc.report.names import MINUS, NO_EVIDENCE, ONE_SEED, counted
from rnc.report.results import Score

Cell = str | Score | Difference | None
Row = Sequence[Cell]


class Column(NamedTuple):
    heading: str
    # Neighbouring columns of one group share a heading above their own.
    group: str = ""


class Block(NamedTuple):
    """Rows between two rules. The heading has one part for each of the table's `block_fields`."""

    rows: Sequence[Row]
    heading: tuple[str, ...] = ()


class Shown(NamedTuple):
    """A cell as it is read: its value, then its spread, then remarks."""

    value: str
    spread: str = ""
    remark: str = ""
    strong: bool = False


@dataclass(frozen=True)
class Table:
    name: str
    title: str
    about: str
    columns: Sequence[Column]
    blocks: Sequence[Block]
    block_fields: tuple[str, ...] = ()
    generated: bool = False

    def trimmed(self) -> Self:
        """Without the rows, blocks and columns that hold no number."""
        blocks = [b._replace(rows=[row for row in b.rows if any(map(_is_number, row))]) for b in self.blocks]
        blocks = [block for block in blocks if block.rows]
        kept = [i for i in range(len(self.columns)) if any(row[i] for b in blocks for row in b.rows)]
        blocks = [b._replace(rows=[[row[i] for i in kept] for row in b.rows]) for b in blocks]
        return replace(self, columns=[self.columns[i] for i in kept], blocks=blocks)

    def rows(self) -> Iterator[Row]:
        return (row for block in self.blocks for row in block.rows)

    def cells(self, column: int) -> list[Cell]:
        return [row[column] for row in self.rows()]

    def numeric(self) -> list[bool]:
        return [any(map(_is_number, self.cells(i))) for i in range(len(self.columns))]

    def groups(self) -> list[tuple[str, int]]:
        """The upper headings and how many columns each spans; empty if there are none."""
        spans = [(group, len(list(run))) for group, run in groupby(c.group for c in self.columns)]
        return spans if any(group for group, _ in spans) else []

    def shown(self, block: Block) -> list[list[Shown]]:
        return [[show(cell, self.most_seeds) for cell in row] for row in block.rows]

    @property
    def caption(self) -> str:
        return f"{self.about} {self.key}".strip()

    @property
    def key(self) -> str:
        """How to read the kinds of cell that the table has."""
        numbers, seeds = self._numbers(), self.most_seeds
        scores = [cell for cell in numbers if isinstance(cell, Score)]
        differences = [cell for cell in numbers if isinstance(cell, Difference)]
        sentences = {
            f"Mean ± SD over {seeds} seeds.": scores and seeds > 1,
            "One seed, so there is no SD.": scores and seeds == 1,
            f"Differences are paired, with a 95% interval that accounts for {seeds} seeds and the test set, "
            "and bold where it excludes zero.": differences and seeds > 1,
            ONE_SEED: any(d.seeds == 1 and d.interval for d in differences),
            "A difference has no interval unless both sides were scored on the same two or more test "
            "groups.": any(not d.interval for d in differences),
            NO_EVIDENCE: self.generated,
        }
        return " ".join(sentence for sentence, applies in sentences.items() if applies)

    def _numbers(self) -> list[Score | Difference]:
        return [cell for row in self.rows() for cell in row if isinstance(cell, Score | Difference)]

    @cached_property
    def most_seeds(self) -> int:
        return max((cell.seeds for cell in self._numbers()), default=0)


def show(cell: Cell, usual_seeds: int) -> Shown:
    if cell is None or isinstance(cell, str):
        return Shown("\N{EN DASH}" if cell is None else cell)

    def number(value: float, sign: str = "") -> str:
        return f"{value:{sign}.{cell.decimals}f}".replace("-", MINUS)

    sign = "" if isinstance(cell, Score) else "+"
    remarks = [counted(cell.seeds, "seed")] if cell.seeds != usual_seeds else []
    remarks += [f"paper {number(cell.published, sign)}"] if cell.published is not None else []
    if isinstance(cell, Score):
        spread = "" if cell.sd is None else f"± {number(cell.sd)}"
        return Shown(number(cell.mean), spread, ", ".join(remarks), cell.best)
    bounds = cell.interval
    spread = f"[{number(bounds.low, sign)}, {number(bounds.high, sign)}]" if bounds else ""
    return Shown(number(cell.mean, sign), spread, ", ".join(remarks), cell.sign != 0)


def _is_number(cell: Cell) -> bool:
    return isinstance(cell, Score | Difference)
