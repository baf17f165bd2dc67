"""Minus the L1 distance as the similarity."""

import torch
from torch import Tensor

from rnc.losses.rnc import tiling
from rnc.losses.rnc.similarity import ALL, Rows, Similarity


class Manhattan(Similarity):
    """No matrix product applies, but differences are taken directly, so nothing cancels."""

    def __init__(self, features: Tensor, temperature: float) -> None:
        self._features = features
        self.gradient_scale = 1 / temperature
        self.reach = 2 * (features - features.mean(0)).abs_().sum(1).max().item() / temperature

    def distances(self, anchors: Tensor, dtype: torch.dtype) -> Tensor:
        points = self._features.double()
        pairs = points.new_zeros(len(anchors), len(points), dtype=dtype)
        if len(anchors) < len(points):
            for strip in tiling.strips(pairs):
                pairs[strip] = torch.cdist(points[anchors[strip]], points, p=1)
        else:
            # pdist takes each pair once and, unlike cdist, is vectorised on a CPU.
            distances = torch.pdist(points, p=1).to(dtype)
            upper = torch.ones_like(pairs, dtype=torch.bool).triu_(1)
            pairs.masked_scatter_(upper, distances).T.masked_scatter_(upper, distances)
        return pairs.mul_(self.gradient_scale)

    def pull(self, weights: Tensor, rows: Rows, columns: Rows, out: Tensor) -> None:
        anchors, others = self._features[rows], self._features[columns]
        weights = weights.to(out.dtype).contiguous()
        # cdist's own backward kernel, spared its forward pass: for p = 1 it reads no distance.
        # On a GPU it holds [rows, columns, dim], hence the steps.
        for step in [ALL] if out.is_cpu else tiling.steps(len(anchors), others.numel(), out):
            out[step] -= torch.ops.aten._cdist_backward(
                weights[step], anchors[step], others, 1.0, weights[step]
            )
