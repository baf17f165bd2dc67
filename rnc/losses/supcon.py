"""The supervised contrastive loss (Khosla et al. 2020). With a class per sample it is SimCLR's NT-Xent."""

import torch
from torch import Tensor
from torch.nn import functional as F


def supcon_loss(features: Tensor, classes: Tensor, temperature: float) -> Tensor:
    """The loss of `features` [batch, views, dim], which it normalises, with integer `classes` [batch, k].

    An anchor's positives are the other embeddings whose classes all equal its own.
    Raises ValueError for a single view, where an anchor might have no positive.
    """
    if (views := features.shape[1]) < 2:
        raise ValueError(f"features must hold at least 2 views, got {views}")
    embeddings = F.normalize(features.flatten(0, 1), dim=1)
    logits = embeddings @ embeddings.T / temperature
    itself = torch.eye(len(logits), dtype=torch.bool, device=logits.device)
    classes = classes.repeat_interleave(views, 0)
    positives = (classes[:, None] == classes).all(2) & ~itself
    attraction = (logits * positives).sum(1) / positives.sum(1)
    return (logits.masked_fill(itself, -torch.inf).logsumexp(1) - attraction).mean()
