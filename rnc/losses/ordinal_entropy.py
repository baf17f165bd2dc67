"""The ordinal entropy regulariser (Zhang et al. 2023): spread the labels' centres, and tighten each."""

import torch
from torch import Tensor
from torch.nn import functional as F

from rnc.losses.rnc.label_distances import LabelDistance, l1

# Squared distances between unit vectors below this are rounding, where a root's gradient would explode.
_LEAST_SQUARE = 1e-12


def ordinal_entropy_loss(features: Tensor, labels: Tensor, distance: LabelDistance = l1) -> Tensor:
    """Tightness minus diversity of `features` [batch, dim] with `labels` [batch, k].

    Tightness is 0 when all labels differ, and diversity when all are equal.
    Labels on the host keep a GPU from being waited for.
    """
    distinct, inverse, counts = labels.unique(dim=0, return_inverse=True, return_counts=True)
    members = F.one_hot(inverse).to(features, non_blocking=True)
    centres = F.normalize(members.T @ features, dim=1)

    # A sample that is alone with its label is its own centre, and would only dilute the mean.
    in_company = (counts[inverse] > 1).to(features.device, non_blocking=True)
    offsets = (F.normalize(features, dim=1) - members @ centres).norm(dim=1)
    tightness = (offsets * in_company).sum() / in_company.sum().clamp(min=1)
    if len(distinct) == 1:
        return tightness

    pairs = torch.triu_indices(len(distinct), len(distinct), 1, device=labels.device)
    gaps = distance(distinct, distinct)[*pairs]
    weights = ((gaps - gaps.min()) / gaps.max()).to(features, non_blocking=True)
    rows, columns = pairs.to(features.device, non_blocking=True)
    spread = (2 - 2 * centres @ centres.T)[rows, columns].clamp(min=_LEAST_SQUARE).sqrt()
    return tightness - (weights * spread).mean()
