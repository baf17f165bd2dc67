"""The paper's formula, transcribed plainly in float64, as the oracle for the loss's tests."""

import os

import torch

DEVICE = os.environ.get("RNC_TEST_DEVICE", "cpu")


def label_distances(labels, kind="l1"):
    """Give decimal labels as whole numbers (tenths, say), and their ties are exact."""
    labels = labels.double().reshape(len(labels), -1)
    if kind == "angular":
        pitch, yaw = labels.T
        haversine = ((pitch[:, None] - pitch) / 2).sin() ** 2
        haversine += pitch.cos()[:, None] * pitch.cos() * ((yaw[:, None] - yaw) / 2).sin() ** 2
        return haversine.round(decimals=12)  # grows with the angle, which is all that matters
    differences = (labels[:, None] - labels).abs()
    return differences.sum(2) if kind == "l1" else differences.square().sum(2)


def similarities(points, kind):
    if kind == "cosine":
        directions = torch.nn.functional.normalize(points, dim=1)
        return directions @ directions.T
    return -torch.cdist(
        points, points, p={"l1": 1, "l2": 2}[kind], compute_mode="donot_use_mm_for_euclid_dist"
    )


def formula(features, labels, temperature=2.0, label_diff="l1", feature_sim="l2", positives=None):
    """Return the loss and its gradient."""
    features = features.detach().double().requires_grad_()
    points = features.reshape(-1, features.shape[-1])
    views = len(points) // len(labels)
    s = similarities(points, feature_sim) / temperature
    d = label_distances(labels, label_diff).repeat_interleave(views, 0).repeat_interleave(views, 1)
    losses = []
    for i, row in enumerate(s):
        others = torch.arange(len(points)) != i
        s_i, d_i = row[others], d[i, others]
        in_set = d_i[None, :] >= d_i[:, None]
        terms = s_i.expand_as(in_set).masked_fill(~in_set, -torch.inf).logsumexp(1) - s_i
        nearer, tied = (~in_set).sum(1), (in_set & in_set.T).sum(1)
        weights = (((positives or len(s_i)) - nearer).double() / tied).clamp(0, 1)
        losses.append((weights * terms).sum() / weights.sum())
    loss = torch.stack(losses).mean()
    return loss.item(), torch.autograd.grad(loss, features)[0]


def evaluate(criterion, features, labels):
    """Return a criterion's loss and gradient."""
    features = features.detach().to(DEVICE).requires_grad_()
    loss = criterion(features, labels.to(DEVICE))
    return loss.item(), torch.autograd.grad(loss, features)[0].cpu()


def errors(result, expected):
    """Return the relative errors of a loss and of its gradient."""
    return abs(result[0] / expected[0] - 1), ((result[1] - expected[1]).norm() / expected[1].norm()).item()


def assert_close(result, expected, value=1e-5, gradient=1e-4):
    value_error, gradient_error = errors(result, expected)
    assert value_error <= value
    assert gradient_error <= gradient
