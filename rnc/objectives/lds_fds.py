"""Label and feature distribution smoothing (Yang et al. 2021), for regression on imbalanced labels.

Both work on cells: the bins, or for vector labels the combinations of bins, that hold a training label.
"""

import numpy as np
import torch
from scipy.sparse import csr_array
from scipy.spatial import KDTree
from torch import Tensor, nn

from rnc.heads.base import bin_indices
from rnc.model import Model
from rnc.objectives.base import Objective, per_view
from rnc.objectives.settings import ObjectiveSettings

# The weight of a bin that is 0, 1 and 2 bins away. The authors fold a Gaussian of sigma 2 into 5 bins.
WINDOW = np.array([1.0, 0.94582765, 0.85828524])
MOMENTUM = 0.9
MAX_VARIANCE_RATIO = 10.0


class LdsFds(Objective):
    options = frozenset({"head"})
    needs_head = True
    cells: Tensor
    weights: Tensor

    def __init__(self, settings: ObjectiveSettings, model: Model, train_labels: np.ndarray) -> None:
        super().__init__(settings, model, train_labels)
        bins = bin_indices(torch.tensor(train_labels), model.spec.labels).numpy()
        cells, counts = np.unique(bins, axis=0, return_counts=True)
        kernel = _kernel(cells)
        weights = 1 / (kernel @ np.sqrt(counts))
        weights /= np.average(weights, weights=counts)
        self.register_buffer("cells", torch.tensor(cells, dtype=torch.float32), persistent=False)
        self.register_buffer("weights", torch.tensor(weights, dtype=torch.float32), persistent=False)
        self.smoothing = FeatureSmoothing(kernel, model.encoder.dim)

    def forward(self, inputs: Tensor, labels: Tensor) -> dict[str, Tensor]:
        features = self.encode(inputs)
        bins = bin_indices(labels, self.model.spec.labels).to(self.cells, non_blocking=True)
        cell = per_view(torch.cdist(bins, self.cells, p=1).argmin(1), features)
        smoothed = self.smoothing(features.flatten(0, 1), cell).view_as(features)
        return {"loss": (self.head_losses(smoothed, labels) * self.weights[cell]).mean()}

    def after_epoch(self) -> None:
        self.smoothing.update()


class FeatureSmoothing(nn.Module):
    """In training, moves features from their cell's running mean and variance to those around the cell."""

    # Of the current epoch: each cell's count, and its sums of features and of their squares.
    counts: Tensor
    sums: Tensor
    # Each cell's running mean and variance, and whether an epoch has set them.
    moments: Tensor
    seen: Tensor
    # The map that the last update gave.
    gain: Tensor
    shift: Tensor

    def __init__(self, kernel: csr_array, dim: int) -> None:
        super().__init__()
        self.kernel, cells = kernel, kernel.shape[0]
        self.register_buffer("counts", torch.zeros(cells, 1, dtype=torch.float64))
        self.register_buffer("sums", torch.zeros(2, cells, dim, dtype=torch.float64))
        self.register_buffer("moments", torch.zeros(2, cells, dim))
        self.register_buffer("seen", torch.zeros(cells, 1, dtype=torch.bool))
        self.register_buffer("gain", torch.ones(cells, dim))
        self.register_buffer("shift", torch.zeros(cells, dim))

    def forward(self, features: Tensor, cell: Tensor) -> Tensor:
        """`features` [n, dim] of samples in the cells `cell` [n]."""
        if not self.training:
            return features
        values = features.detach().double()
        self.counts.index_add_(0, cell, values.new_ones(len(cell), 1))
        self.sums.index_add_(1, cell, torch.stack([values, values.square()]))
        return features * self.gain[cell] + self.shift[cell]

    def update(self) -> None:
        """Fold the features that were seen since the last update into the statistics."""
        mean = self.sums[0] / self.counts.clamp(min=1)
        variance = (self.sums[1] - mean * self.sums[0]).clamp(min=0) / (self.counts - 1).clamp(min=1)
        present = self.counts > 0
        share = present * torch.where(self.seen, 1 - MOMENTUM, 1.0)
        self.moments.lerp_(torch.stack([mean, variance]).float(), share)
        self.seen |= present
        self.counts.zero_()
        self.sums.zero_()

        mean, variance = self.moments
        ratio = (self._smooth(variance) / variance).clamp(1 / MAX_VARIANCE_RATIO, MAX_VARIANCE_RATIO)
        # As for the authors, a feature that does not vary within its cell stays as it is.
        varies = variance > 0
        self.gain.copy_(torch.where(varies, ratio.sqrt(), 1.0))
        self.shift.copy_(torch.where(varies, self._smooth(mean) - mean * self.gain, 0.0))

    def _smooth(self, values: Tensor) -> Tensor:
        """The window's weighted mean over the cells that were seen. The others hold zeros."""
        total, weight = (torch.from_numpy(self.kernel @ x.cpu().numpy()) for x in (values, self.seen))
        return (total / weight).to(values)


def _kernel(cells: np.ndarray) -> csr_array:
    """[cells, cells] weights: the product of one window per label dimension."""
    tree = KDTree(cells)
    pairs = tree.sparse_distance_matrix(tree, len(WINDOW) - 1, p=np.inf, output_type="ndarray")
    rows, columns = pairs["i"], pairs["j"]
    return csr_array((WINDOW[np.abs(cells[rows] - cells[columns])].prod(1), (rows, columns)))


build = LdsFds
