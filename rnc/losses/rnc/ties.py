"""Number the groups of labels that are equally far from an anchor label, from the farthest in.

Two distances tie when moving the labels within their rounding radii could make them equal.
Each function returns [anchors, m] group numbers below m, for the distinct labels in the slice `anchors`.
"""

import torch
from torch import Tensor

from rnc.losses.rnc.label_distances import LABEL_DISTANCES, LabelDistance, l1
from rnc.losses.rnc.labels import FLOAT64_PRECISION


def groups_on_a_line(values: Tensor, radii: Tensor, anchors: slice) -> Tensor:
    """Scalar labels need no sort: those nearer than a label lie between it and its mirror image."""
    # The step down keeps a mirror image that hits an exact label between that label's two edges.
    lows, highs = (values - radii).nextafter_(values.new_full((), -torch.inf)), values + radii
    edges = torch.stack([lows, highs], dim=1).flatten()

    offsets = values[anchors, None] - values
    mirrors = torch.add(radii, radii[anchors, None], alpha=2).mul_(offsets.sign())
    mirrors = offsets.sub_(mirrors).add_(values[anchors, None])
    edges_below = torch.searchsorted(edges, mirrors, out_int32=True)
    edges_below_label = torch.arange(1, len(edges), 2, dtype=torch.int32, device=edges.device)
    # Between the two lie one edge of the label itself, two of each nearer label, and one of a tied label.
    nearer = edges_below.sub_(edges_below_label).abs_().sub_(1).clamp_(min=0).bitwise_right_shift_(1)
    return nearer.neg_().add_(len(values) - 1).long()


def groups_by_sorting(values: Tensor, radii: Tensor, anchors: slice, distance: LabelDistance) -> Tensor:
    distances, slope = _distances_and_slope(values[anchors], values, distance)
    distances, order = distances.sort(descending=True)
    radii = radii.expand_as(order).gather(1, order).add_(radii[anchors, None]).mul_(slope)
    farthest_tie = (radii[:, :-1] + radii[:, 1:]).add_(distances[:, 1:], alpha=1 + FLOAT64_PRECISION / 4)
    starts_group = torch.zeros_like(order)
    starts_group[:, 1:] = farthest_tie.lt_(distances[:, :-1])
    return torch.empty_like(order).scatter_(1, order, starts_group.cumsum_(1))


def _distances_and_slope(
    anchors: Tensor, others: Tensor, distance: LabelDistance
) -> tuple[Tensor, Tensor | int]:
    """The distances, and how fast they change as a label moves: for a user's function, an estimate."""
    distances = distance(anchors, others)
    if distance in LABEL_DISTANCES.values():
        return distances, 1
    expected = (len(anchors), len(others))
    if not isinstance(distances, Tensor) or distances.shape != expected:
        raise ValueError(
            "label_diff must map labels [a, k] and [b, k] to a tensor of distances [a, b]: "
            f"expected {expected}, got {getattr(distances, 'shape', type(distances))}"
        )
    if not distances.isfinite().all():
        raise ValueError("label_diff returned a NaN or infinite distance")
    distances = distances.double() - distances.amin(1, keepdim=True).double()
    # Medians, so that one far label does not blur the order of the rest.
    typical = l1(anchors, others).median(1, keepdim=True).values
    return distances, (2 * distances.median(1, keepdim=True).values / typical).nan_to_num_(0, 0)
