"""A perceptron for tables, on an embedding of each cell. It learns its own scaling, and takes empty cells.

A number is embedded by its size, and by a learned mix of waves over its rank among the training rows.
"""

import math
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from rnc.store import StoreInfo
from rnc.subset import Subset

MODALITY = "table"
DIM = 128
_WIDTHS = (256, 256, DIM)
_CELL_DIM = 8
_DROPOUT = 0.15
# Periods over a column's ranks. Slow waves carry its trend. Fast ones tell near values apart, and are weaker.
_PERIODS = np.geomspace(0.25, 32, 32)
_AMPLITUDES = 0.3 / np.sqrt(_PERIODS.clip(1))
_QUANTILES = 129
_MOST_SCALING_ROWS = 1 << 15


class Numbers(nn.Module):
    """[batch, columns] to [batch, columns, _CELL_DIM]. An empty cell is the median plus a learned vector."""

    quantiles: Tensor
    scale: Tensor
    speeds: Tensor
    amplitudes: Tensor

    def __init__(self, columns: int) -> None:
        super().__init__()
        self.register_buffer("quantiles", torch.zeros(columns, _QUANTILES))
        self.register_buffer("scale", torch.ones(columns, 1))
        self.register_buffer("speeds", torch.tensor(2 * math.pi * _PERIODS).float())
        self.register_buffer("amplitudes", torch.tensor(_AMPLITUDES).float()[:, None])
        self.phases = nn.Parameter(2 * math.pi * torch.rand(columns, 1, len(_PERIODS)))
        self.mix = nn.Parameter(torch.randn(columns, len(_PERIODS), _CELL_DIM - 1) / math.sqrt(len(_PERIODS)))
        self.empty = nn.Parameter(torch.zeros(columns, 1, _CELL_DIM))
        self.relevance = nn.Parameter(torch.ones(columns, 1, 1))

    def prepare(self, rows: np.ndarray) -> None:
        for number, column in enumerate(rows.T):
            if len(values := column[np.isfinite(column)].astype(np.float64)):
                self.quantiles[number] = torch.from_numpy(np.quantile(values, np.linspace(0, 1, _QUANTILES)))
                # Without the zeros, this also measures a column that is mostly one value.
                if len(gaps := (gaps := np.abs(values - np.median(values)))[gaps > 0]):
                    self.scale[number] = np.median(gaps)

    def forward(self, rows: Tensor) -> Tensor:
        median, is_empty = self.quantiles[:, _QUANTILES // 2, None], rows.T.isnan()
        values = torch.where(is_empty, median, rows.T).contiguous()
        # Linear near the median and logarithmic far from it, so that an outlier swamps nothing.
        size = 2 * ((values - median) / self.scale / 3).clamp(-1e4, 1e4).asinh()
        waves = torch.addcmul(self.phases, self._ranks(values)[..., None], self.speeds).cos()
        cells = torch.cat([size[..., None], waves @ (self.amplitudes * self.mix).to(waves.dtype)], 2)
        return ((cells + is_empty[..., None] * self.empty) * self.relevance).transpose(0, 1)

    def _ranks(self, values: Tensor) -> Tensor:
        """From 0 to 1, linear between the quantiles."""
        above = torch.searchsorted(self.quantiles, values).clamp(1, _QUANTILES - 1)
        low, high = self.quantiles.gather(1, above - 1), self.quantiles.gather(1, above)
        return (above - 1 + ((values - low) / (high - low)).nan_to_num(0).clamp(0, 1)) / (_QUANTILES - 1)


class Categories(nn.Module):
    """[batch, columns] to [batch, columns, _CELL_DIM]. An empty cell is one more category of its column."""

    starts: Tensor

    def __init__(self, counts: list[int]) -> None:
        super().__init__()
        edges = torch.tensor([0, *(count + 1 for count in counts)]).cumsum(0)
        self.register_buffer("starts", edges[:-1], persistent=False)
        # From zero, so that a category which training never saw says nothing.
        self.vectors = nn.Parameter(torch.zeros(int(edges[-1]), _CELL_DIM))

    def forward(self, rows: Tensor) -> Tensor:
        return F.embedding(self.starts + 1 + rows.nan_to_num(-1).long(), self.vectors)


class TableMlp(nn.Module):
    def __init__(self, info: StoreInfo) -> None:
        super().__init__()
        self.numeric = [n for n, column in enumerate(info.columns) if column.categories is None]
        counts = {n: len(c.categories) for n, c in enumerate(info.columns) if c.categories is not None}
        self.categorical = list(counts)
        self.numbers, self.categories = Numbers(len(self.numeric)), Categories(list(counts.values()))
        sizes = pairwise((len(info.columns) * _CELL_DIM, *_WIDTHS))
        self.layers = nn.ModuleList(nn.Linear(inputs, outputs) for inputs, outputs in sizes)

    def prepare(self, train: Subset) -> None:
        self.numbers.prepare(train.store.rows[train.at_most(_MOST_SCALING_ROWS).indices][:, self.numeric])

    def forward(self, rows: Tensor) -> Tensor:
        # In float32, a row's rounding depends on the rows beside it, and could change its neighbours.
        rows = rows if self.training else rows.double()
        cells = self.numbers(rows[:, self.numeric]), self.categories(rows[:, self.categorical])
        values = torch.cat(cells, 1).flatten(1)
        for depth, layer in enumerate(self.layers):
            if depth:
                values = F.dropout(values.relu(), _DROPOUT, self.training)
            values = F.linear(values, *(weight.to(values.dtype) for weight in layer.parameters()))
        return values


build = TableMlp
