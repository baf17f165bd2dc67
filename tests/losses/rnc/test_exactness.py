"""The loss and its gradient against the plain formula."""

import pytest
import torch

from rnc import RnCLoss
from rnc.losses.rnc import tiling
from tests.losses.rnc.formula import assert_close, evaluate, formula

SIMILARITIES = ["l2", "l1", "cosine"]


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def check(features, labels, gradient=1e-4, **settings):
    result = evaluate(RnCLoss(**settings), features, labels)
    assert_close(result, formula(features, labels, **settings), gradient=gradient)


def two_equal_views(*values):
    return torch.tensor(values, dtype=torch.float32)[:, None, None].repeat(1, 2, 1)


@pytest.mark.parametrize("feature_sim", SIMILARITIES)
@pytest.mark.parametrize("positives", [None, 1, 65])
@pytest.mark.parametrize("label_diff", ["l1", "l2", "angular"])
def test_every_setting(feature_sim, positives, label_diff):
    labels = torch.randint(-4, 5, (36, 2)) / 4
    check(torch.randn(36, 2, 16), labels, feature_sim=feature_sim, positives=positives, label_diff=label_diff)


@pytest.mark.parametrize("shape", [(70, 8), (70, 1, 8), (24, 3, 8), (1, 3, 8), (3, 1)])
@pytest.mark.parametrize("dtype", [torch.int64, torch.int8, torch.uint8, torch.bool, torch.float16])
def test_any_views_and_label_type(shape, dtype):
    check(torch.randn(shape), torch.randint(0, 120, shape[:1]).to(dtype))


def test_two_embeddings_have_nothing_to_contrast():
    loss, gradient = evaluate(RnCLoss(), torch.randn(2, 4), torch.arange(2))
    assert loss == pytest.approx(0, abs=1e-12)
    assert gradient.abs().max() < 1e-12


def test_far_features_do_not_underflow():
    assert RnCLoss()(two_equal_views(0, 1, 300), torch.arange(3.0)).item() == pytest.approx(20.5903, abs=1e-4)


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
def test_half_precision(dtype):
    loss = RnCLoss()(two_equal_views(0, 1, 40).to(dtype), torch.arange(3, dtype=dtype))
    assert loss.item() == pytest.approx(3.2570, abs=1e-4)
    features, labels = (torch.randn(40, 2, 32) * 5).to(dtype), torch.arange(40)
    result = evaluate(RnCLoss(), features, labels)
    assert result[1].dtype == dtype
    assert_close(result, formula(features, labels), gradient=torch.finfo(dtype).eps)


@pytest.mark.parametrize("feature_sim", SIMILARITIES)
@pytest.mark.parametrize("onednn", [True, False])
def test_autocast_changes_nothing(monkeypatch, feature_sim, onednn):
    monkeypatch.setattr(torch.backends.mkldnn, "enabled", onednn)
    features, labels = torch.randn(40, 2, 32), torch.rand(40, 2)
    criterion = RnCLoss(feature_sim=feature_sim, label_diff="angular")
    with torch.autocast("cpu", dtype=torch.bfloat16):
        loss, gradient = evaluate(criterion, features, labels)
    assert_close((loss, gradient), evaluate(criterion, features, labels), value=0, gradient=0)


@pytest.mark.parametrize("feature_sim", SIMILARITIES)
@pytest.mark.parametrize(("scale", "temperature"), [(10, 2), (1, 0.1), (10, 0.01), (1e6, 2), (1e-9, 2)])
def test_any_scale(feature_sim, scale, temperature):
    check(
        torch.randn(34, 2, 512) * scale,
        torch.randint(20, (34,)),
        feature_sim=feature_sim,
        temperature=temperature,
    )


@pytest.mark.parametrize("length", [1, 100, 295, 310, 2700, 2900, 1e5])
@pytest.mark.parametrize("in_order", [True, False])
def test_features_along_a_line(length, in_order):
    """The lengths lie on both sides of each change of arithmetic."""
    labels = torch.linspace(0, 1, 65)
    positions = labels if in_order else labels[torch.randperm(65)]
    direction = torch.nn.functional.normalize(torch.randn(64), dim=0)
    check((positions[:, None, None] * direction + 1e-4 * torch.randn(65, 2, 64)) * length, labels)


@pytest.mark.parametrize("feature_sim", SIMILARITIES)
@pytest.mark.parametrize("closeness", [1e-2, 3e-3, 1e-3, 1e-5])
@pytest.mark.parametrize("clusters", [2, 48])
@pytest.mark.parametrize("onednn", [True, False])
def test_close_views_and_tight_clusters_around_a_large_mean(
    monkeypatch, feature_sim, closeness, clusters, onednn
):
    monkeypatch.setattr(torch.backends.mkldnn, "enabled", onednn)  # without it, the product is a GPU's
    cluster = torch.arange(48) % clusters
    features = 30 + torch.randn(clusters, 1, 128)[cluster] + closeness * torch.randn(48, 2, 128)
    check(features, cluster * 10 + torch.randint(5, (48,)), feature_sim=feature_sim)


@pytest.mark.parametrize("feature_sim", SIMILARITIES)
def test_equal_features_get_the_zero_subgradient(feature_sim):
    features = (3 + torch.randn(5, 64))[torch.randint(5, (40, 2))]
    check(features, torch.randint(9, (40,)), feature_sim=feature_sim)
    _, gradient = evaluate(
        RnCLoss(feature_sim=feature_sim), features[:1, :1].repeat(40, 2, 1), torch.arange(40)
    )
    assert gradient.abs().max() < 1e-12


def test_a_zero_vector_has_cosine_0_and_no_gradient():
    features, labels = torch.randn(9, 2, 4), torch.arange(9)
    features[3] = 0
    loss, gradient = formula(features, labels, feature_sim="cosine")
    gradient[3] = 0
    assert_close(evaluate(RnCLoss(feature_sim="cosine"), features, labels), (loss, gradient))


@pytest.mark.parametrize("feature_sim", SIMILARITIES)
@pytest.mark.parametrize("block_pairs", [3000, tiling.BLOCK_PAIRS])
@pytest.mark.parametrize("columns", [1, 2])
def test_a_batch_cut_into_blocks_steps_and_strips(monkeypatch, feature_sim, block_pairs, columns):
    monkeypatch.setattr(tiling, "BLOCK_PAIRS", block_pairs)
    monkeypatch.setattr(tiling, "CPU_STEP_PAIRS", 1000)
    monkeypatch.setattr(tiling, "CPU_STRIP_ROWS", 20)
    features = torch.randn(25, 1, 8) + 1e-4 * torch.randn(25, 3, 8)
    features[:15] = features[0] + 1e-3 * torch.randn(15, 3, 8)
    check(features, torch.randint(12, (25, columns)), feature_sim=feature_sim, positives=70)


@pytest.mark.parametrize("feature_sim", SIMILARITIES)
@pytest.mark.parametrize("columns", [1, 2])
def test_the_anchors_parts_add_up_to_the_formula(monkeypatch, feature_sim, columns):
    monkeypatch.setattr(tiling, "BLOCK_PAIRS", 500)
    features, labels = torch.randn(25, 2, 8), torch.randint(12, (25, columns))
    criterion = RnCLoss(feature_sim=feature_sim)

    def in_parts(features, labels):
        parts = [criterion.terms(features, labels, slice(*ends)) for ends in [(0, 1), (1, 13), (13, 25)]]
        loss, lower_bound, collapsed = map(sum, zip(*parts, strict=True))
        assert lower_bound.item() == pytest.approx(criterion.lower_bound(labels).item())
        assert collapsed.item() == pytest.approx(formula(0 * features.cpu(), labels.cpu())[0])
        return loss

    assert_close(evaluate(in_parts, features, labels), formula(features, labels, feature_sim=feature_sim))


@pytest.mark.parametrize("anchors", [slice(2, 2), slice(0, 4, 2)])
def test_anchors_must_be_consecutive(anchors):
    with pytest.raises(ValueError, match="anchors"):
        RnCLoss().terms(torch.randn(4, 3), torch.arange(4), anchors)


@pytest.mark.parametrize("feature_sim", SIMILARITIES)
def test_float64_matches_finite_differences(feature_sim):
    features, labels = (
        torch.randn(4, 2, 3, dtype=torch.float64, requires_grad=True),
        torch.tensor([0, 1, 2, 2]),
    )
    assert torch.autograd.gradcheck(lambda x: 3 * RnCLoss(feature_sim=feature_sim)(x, labels), features)
