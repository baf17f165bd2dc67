"""A perceptron for tables, on an embedding of each cell. It learns its own scaling, and takes empty cells.

Numbers are embedded by waves and a linear layer (Gorishniy, Rubachev and Babenko 2022).
"""

import math
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor, nn

from rnc.store import StoreInfo
from rnc.subset import Subset

MODALITY = "table"
DIM = 128
WIDTH = 256
DEPTH = 2
CELL_DIM = 8
DROPOUT = 0.1
_WAVES = 32
# Periods over a column's ranks. Slow waves carry its trend, and fast ones tell near values apart.
_SLOWEST, _FASTEST = 0.25, 32
_QUANTILES = 129
_MOST_SCALING_ROWS = 1 << 15
GAIN = 1.0
FALL = 0.5


class Numbers(nn.Module):
    """[batch, columns] to [batch, columns * CELL_DIM]. An empty cell is the median plus a learned vector."""

    quantiles: Tensor
    scale: Tensor
    periods: Tensor

    def __init__(self, columns: int) -> None:
        super().__init__()
        self.register_buffer("quantiles", torch.zeros(columns, _QUANTILES))
        self.register_buffer("scale", torch.ones(columns, 1))
        self.register_buffer("periods", torch.tensor(np.geomspace(_SLOWEST, _FASTEST, _WAVES)).float())
        self.phases = nn.Parameter(2 * math.pi * torch.rand(columns, 1, _WAVES))
        self.mix = nn.Parameter(torch.randn(columns, _WAVES, CELL_DIM - 1) / _WAVES**0.5)
        self.empty = nn.Parameter(torch.zeros(columns, 1, CELL_DIM))
        self.relevance = nn.Parameter(torch.ones(columns, 1, 1))

    def prepare(self, rows: Tensor) -> None:
        for number, column in enumerate(rows.T):
            if len(values := column[column.isfinite()].double()):
                self.quantiles[number] = values.quantile(torch.linspace(0, 1, _QUANTILES).double())
                gaps = (values - values.median()).abs()
                # Without the zeros, this is also robust for a column that is mostly one value.
                self.scale[number] = 1.5 * gaps[gaps > 0].median().nan_to_num(1)

    def forward(self, rows: Tensor) -> Tensor:
        median = self.quantiles[:, _QUANTILES // 2, None]
        is_empty = rows.T.isnan()
        values = torch.where(is_empty, median, rows.T).contiguous()
        # Linear near the median and logarithmic far from it, so an outlier swamps nothing.
        size = 2 * ((values - median) / self.scale / 2).clamp(-1e4, 1e4).asinh()
        waves = torch.addcmul(self.phases, self._ranks(values)[..., None], 2 * math.pi * self.periods).cos()
        cells = torch.cat(
            [size[..., None], waves * (GAIN * self.periods.clamp_min(1) ** -FALL) @ self.mix], 2
        )
        return ((cells + is_empty[..., None] * self.empty) * self.relevance).transpose(0, 1).flatten(1)

    def _ranks(self, values: Tensor) -> Tensor:
        """From 0 to 1, linear between the quantiles."""
        above = torch.searchsorted(self.quantiles, values).clamp(1, _QUANTILES - 1)
        low, high = self.quantiles.gather(1, above - 1), self.quantiles.gather(1, above)
        return (above - 1 + ((values - low) / (high - low)).nan_to_num(0).clamp(0, 1)) / (_QUANTILES - 1)


class Categories(nn.Module):
    """[batch, columns] to [batch, columns * CELL_DIM]. An empty cell is one more category of its column."""

    starts: Tensor

    def __init__(self, counts: list[int]) -> None:
        super().__init__()
        edges = torch.tensor([0, *(count + 1 for count in counts)]).cumsum(0)
        self.register_buffer("starts", edges[:-1], persistent=False)
        # From zero, so that a category which training never saw says nothing.
        self.vectors = nn.Parameter(torch.zeros(int(edges[-1]), CELL_DIM))

    def forward(self, rows: Tensor) -> Tensor:
        return 8 * nn.functional.embedding(
            self.starts + 1 + rows.nan_to_num(-1).long(), self.vectors
        ).flatten(1)


class TableMlp(nn.Module):
    def __init__(self, info: StoreInfo) -> None:
        super().__init__()
        self.numeric = [n for n, column in enumerate(info.columns) if column.categories is None]
        counts = {n: len(c.categories) for n, c in enumerate(info.columns) if c.categories is not None}
        self.categorical = list(counts)
        self.numbers, self.categories = Numbers(len(self.numeric)), Categories(list(counts.values()))
        self.layers = nn.Sequential()
        for inputs, outputs in pairwise((len(info.columns) * CELL_DIM, *[WIDTH] * DEPTH)):
            self.layers.extend([nn.Linear(inputs, outputs), nn.SiLU(), nn.Dropout(DROPOUT)])
        self.layers.append(nn.Linear(WIDTH, DIM))

    def prepare(self, train: Subset) -> None:
        chosen = np.random.default_rng(0).permutation(train.indices)[:_MOST_SCALING_ROWS]
        self.numbers.prepare(torch.from_numpy(train.store.rows[chosen][:, self.numeric]))

    def forward(self, rows: Tensor) -> Tensor:
        cells = self.numbers(rows[:, self.numeric]), self.categories(rows[:, self.categorical])
        return self.layers(torch.cat(cells, 1))


build = TableMlp
