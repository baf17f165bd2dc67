"""Settings and labels reach each loss as the method needs them."""

import pytest
import torch
from pydantic import ValidationError
from pytorch_metric_learning.losses import NTXentLoss, SupConLoss

from rnc.errors import UserError
from rnc.losses.ordinal_entropy import ordinal_entropy_loss
from rnc.losses.ranksim import ranksim_loss
from rnc.losses.rnc.criterion import RnCLoss
from rnc.losses.rnc.label_distances import angular
from rnc.objectives.settings import ObjectiveSettings
from tests.objectives.building import objective_for, signals

LABELS = torch.tensor([[0.0], [0.2], [3], [3], [7.1], [20]], dtype=torch.float64)
GAZES = torch.tensor([[0, 0], [10, 2], [-25, 31], [4, -17], [60, 40], [61, -40]], dtype=torch.float64)
INPUTS = signals(6, views=2)


def features_of(objective):
    return objective.model.encoder(INPUTS.flatten(0, 1)).view(6, 2, -1)


def l1_error(objective, labels):
    return (objective.model.heads["l1"](features_of(objective)) - labels[:, None]).abs().mean().float()


def test_supervised_gives_every_view_its_sample_s_label():
    objective = objective_for(LABELS, name="supervised", head="l1")
    torch.testing.assert_close(objective(INPUTS, LABELS)["loss"], l1_error(objective, LABELS))


@pytest.mark.parametrize(
    ("settings", "criterion"),
    [
        ({}, RnCLoss(2.0)),
        ({"tau": 0.5, "similarity": "cosine"}, RnCLoss(0.5, feature_sim="cosine")),
        ({"positives": 0.25}, RnCLoss(positives=3)),
        ({"positives": 0.001}, RnCLoss(positives=1)),
        ({"positives": 1}, RnCLoss()),
    ],
)
def test_rnc_options(settings, criterion):
    objective = objective_for(LABELS, name="rnc", **settings)
    expected = {
        "loss": criterion(features_of(objective), LABELS),
        "lower_bound": criterion.lower_bound(LABELS, 2),
        "collapsed": criterion.collapsed_value(LABELS, 2),
    }
    torch.testing.assert_close(objective(INPUTS, LABELS), expected)


def test_rnc_ranks_gazes_by_their_angle():
    objective = objective_for(GAZES, name="rnc", distance="angular")
    expected = RnCLoss(label_diff="angular")(features_of(objective), GAZES * torch.pi / 180)
    torch.testing.assert_close(objective(INPUTS, GAZES)["loss"], expected)


def test_the_projection_head_trains_but_stays_out_of_the_model():
    objective = objective_for(LABELS, name="rnc", projection=16)
    objective(INPUTS, LABELS)["loss"].backward()
    assert objective.projection[-1].weight.grad.shape[0] == 16
    assert all(name.startswith("encoder.") for name in objective.model.state_dict())


@pytest.mark.parametrize(("weight", "factor"), [(None, 1), (0.3, 0.3), (0, 0)])
def test_rnc_as_a_regulariser(weight, factor):
    objective = objective_for(LABELS, name="rnc", head="l1", weight=weight)
    terms, head = objective(INPUTS, LABELS), l1_error(objective, LABELS)
    torch.testing.assert_close(terms["loss"], head + factor * RnCLoss()(features_of(objective), LABELS))
    torch.testing.assert_close(terms["lower_bound"], head + factor * RnCLoss().lower_bound(LABELS))


@pytest.mark.parametrize(
    ("name", "loss", "weight"), [("ranksim", ranksim_loss, 100), ("ordinal_entropy", ordinal_entropy_loss, 1)]
)
def test_regularisers_have_their_authors_weights_and_the_store_s_distance(name, loss, weight):
    objective = objective_for(GAZES, name=name, head="l1", distance="angular")
    radians = GAZES.repeat_interleave(2, 0) * torch.pi / 180
    expected = l1_error(objective, GAZES) + weight * loss(
        features_of(objective).flatten(0, 1), radians, angular
    )
    torch.testing.assert_close(objective(INPUTS, GAZES)["loss"], expected)


@pytest.mark.parametrize(
    ("name", "oracle", "classes"),
    [("simclr", NTXentLoss(0.5), [0, 1, 2, 3, 4, 5]), ("supcon", SupConLoss(0.1), [0, 0, 3, 3, 7, 20])],
)
def test_simclr_ignores_labels_and_supcon_bins_them(name, oracle, classes):
    objective = objective_for(LABELS, name=name)
    embeddings = objective.projection(features_of(objective)).view(12, 128)
    expected = oracle(embeddings, torch.tensor(classes).repeat_interleave(2))
    torch.testing.assert_close(objective(INPUTS, LABELS)["loss"], expected)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"name": "supervised"}, "needs a head"),
        ({"name": "supervised", "head": "l1", "tau": 1}, "has no tau"),
        ({"name": "simclr", "head": "l1"}, "has no head"),
        ({"name": "supcon", "similarity": "cosine"}, "has no similarity"),
        ({"name": "rnc", "weight": 2}, "Set a head"),
    ],
)
def test_a_setting_that_would_be_ignored_is_refused(settings, message):
    with pytest.raises(UserError, match=message):
        objective_for(LABELS, **settings)


@pytest.mark.parametrize(("name", "views"), [("simclr", 1), ("supcon", 1), ("dino", 2)])
def test_too_few_views_are_refused(name, views):
    with pytest.raises(UserError, match="Set views"):
        objective_for(LABELS, name=name)(signals(6, views), LABELS)


@pytest.mark.parametrize(
    ("settings", "hint"), [({"name": "simclear"}, "simclr"), ({"name": "rnc", "head": "hubre"}, "huber")]
)
def test_a_mistyped_name_gets_a_suggestion(settings, hint):
    with pytest.raises(ValidationError, match=f"Did you mean '{hint}'"):
        ObjectiveSettings(**settings)
