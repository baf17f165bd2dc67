"""Objectives on small untrained models."""

import numpy as np
import torch

from rnc.augment.settings import ViewSettings
from rnc.heads.settings import LabelSettings
from rnc.heads.space import LabelSpace
from rnc.model import Model, ModelSpec
from rnc.objectives.base import build_objective
from rnc.objectives.settings import ObjectiveSettings
from rnc.store import StoreInfo


def objective_for(labels, info=None, *, seed=0, bin_width=1, distance="l1", **settings):
    """Without `info`, for signals of 3 channels."""
    labels = np.asarray(labels, float).reshape(len(labels), -1)
    info = info or StoreInfo(
        dataset="toy",
        modality="signal",
        signal_shape=(3, 64),
        label_names=("first", "second")[: labels.shape[1]],
        unit="units",
        label_distance=distance,
    )
    images = info.modality == "image"
    spec = ModelSpec(
        info=info,
        encoder="small_cnn" if images else "small_cnn1d",
        views=ViewSettings(size=16 if images else 64, min_area=0.6, flip=0),
        labels=LabelSpace.fit(labels, LabelSettings(bin_width=bin_width)),
    )
    torch.manual_seed(seed)
    return build_objective(ObjectiveSettings(**settings), Model(spec), labels)


def signals(samples, views):
    return torch.randn(samples, views, 3, 64, generator=torch.Generator().manual_seed(0))
