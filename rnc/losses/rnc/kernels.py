"""The scan of scan.py as a Triton kernel, with a program per anchor. It has no atomics, so it repeats."""

# Triton reads annotations as types of its own, so the kernels have only those.
# mypy: allow-untyped-defs

import torch
import triton
import triton.language as tl
from torch import Tensor

from rnc.losses.rnc.ranking import Ranking

# Stands for log 0, and unlike -inf survives being subtracted from itself.
_NOTHING = tl.constexpr(-1e30)
# Below this share of two points' squared lengths is only the product's rounding: they count as equal.
_ROUNDING = tl.constexpr(5e-15)


def scan_pairs(pairs: Tensor, lengths: Tensor, ranking: Ranking, own: range, temperature: float) -> Tensor:
    """Turn float64 `pairs` [anchors, n] from dot products into the gradient's weights.

    Returns each anchor's part of the loss and of its two bounds, as [3, anchors]. Columns are in the batch's
    order. So are the rows if `own` is the whole batch; otherwise they are in the ranking's.
    """
    labels = ranking.labels_of(slice(own.start, own.stop))
    block = max(triton.next_power_of_2(ranking.samples), 32)
    warps = min(max(block // 128, 1), 16)
    with torch.cuda.device(pairs.get_device()):
        if ranking.on_a_line:
            groups = pairs.new_empty(labels.stop - labels.start, ranking.samples, dtype=torch.int16)
            _groups_on_a_line[(len(groups),)](
                groups,
                ranking.packed,
                ranking.samples,
                ranking.distinct,
                labels.start,
                block,
                num_warps=warps,
            )
        else:
            groups = ranking.label_groups(labels).index_select(1, ranking.ids).short()
        parts = pairs.new_empty(3, len(pairs))
        _scan[(len(pairs),)](
            *(pairs, parts, lengths, *groups.sort(stable=True), ranking.packed),
            *(ranking.samples, own.start, labels.start, ranking.positives, temperature),
            *(ranking.views, len(own) == ranking.samples, block),
            num_warps=warps,
        )
    return parts


@triton.jit(do_not_specialize=["samples", "distinct", "first_label"])
def _groups_on_a_line(groups, packed, samples, distinct, first_label, BLOCK: tl.constexpr):
    """ties.groups_on_a_line for each sample's label, in one launch instead of twenty."""
    radii = (packed + 2 * samples).to(tl.pointer_type(tl.float64))
    values, anchor, sample = radii + distinct, first_label + tl.program_id(0), tl.arange(0, BLOCK)
    label = tl.load(packed + samples + sample, sample < samples, 0).to(tl.int32)
    offset = tl.load(values + anchor) - tl.load(values + label)
    slack = tl.load(radii + label) + 2 * tl.load(radii + anchor)
    mirror = offset - tl.where(offset > 0, slack, tl.where(offset < 0, -slack, 0)) + tl.load(values + anchor)
    edges_below, step = tl.zeros([BLOCK], tl.int32), 2 * BLOCK
    while step > 0:
        edge = edges_below + step - 1
        exists = edge < 2 * distinct
        value, radius = tl.load(values + edge // 2, exists, 0), tl.load(radii + edge // 2, exists, 0)
        below = tl.where(edge % 2 == 0, value - radius <= mirror, value + radius < mirror)
        edges_below += tl.where(exists & below, step, 0)
        step //= 2
    nearer = tl.maximum(tl.abs(edges_below - 2 * label - 1) - 1, 0) // 2
    tl.store(groups + tl.program_id(0) * samples + sample, distinct - 1 - nearer, sample < samples)


@triton.jit(do_not_specialize=["samples", "first", "first_label", "positives"])
def _scan(
    pairs,
    parts,
    lengths,
    groups,
    members,
    packed,
    samples,
    first,
    first_label,
    positives,
    temperature: tl.float64,
    VIEWS: tl.constexpr,
    WHOLE: tl.constexpr,
    BLOCK: tl.constexpr,
):
    """Each row of `members` holds the samples from the farthest label in, and `groups` their tie groups."""
    program, place = tl.program_id(0), tl.arange(0, BLOCK)
    sample, inside = first + program // VIEWS, place < samples
    anchor = tl.load(packed + sample) * VIEWS + program % VIEWS
    row = pairs + (anchor if WHOLE else program) * samples * VIEWS
    listed = (tl.load(packed + samples + sample) - first_label) * samples + place
    columns = tl.load(packed + tl.load(members + listed, inside, 0)).to(tl.int32) * VIEWS
    group = tl.load(groups + listed, inside, -2)
    starts = group != tl.load(groups + listed - 1, inside & (place > 0), -1)
    ends = group != tl.load(groups + listed + 1, place < samples - 1, -1)

    count = tl.zeros([BLOCK], tl.int32)
    summed, log_sum = tl.zeros([BLOCK], tl.float64), tl.full([BLOCK], _NOTHING, tl.float64)
    for view in tl.static_range(VIEWS):
        other = inside & (columns + view != anchor)
        distance = _distances(row, lengths, anchor, columns + view) / temperature
        count += other.to(tl.int32)
        summed += tl.where(other, distance, 0)
        log_sum = _add_logs(log_sum, tl.where(other, -distance, _NOTHING))

    # A running sum only grows, so the least of its values at the ends to come is that at this group's end.
    counted = tl.cumsum(count, 0)
    rivals = tl.associative_scan(tl.where(ends, counted, 2**30), 0, _least, reverse=True)
    size = rivals + tl.associative_scan(tl.where(starts, count - counted, 0), 0, _least)
    places_left = tl.maximum(rivals + positives - (samples * VIEWS - 1), 0)
    share = tl.minimum(places_left, size).to(tl.float64) / tl.maximum(size, 1)
    weight = share * count
    running = tl.where(ends, tl.associative_scan(log_sum, 0, _add_logs), -_NOTHING)
    log_denominator = tl.associative_scan(running, 0, _least, reverse=True)

    terms, out = positives.to(tl.float64) * samples * VIEWS, parts + program
    tl.store(out, tl.sum(weight * log_denominator + share * summed) / terms)
    tl.store(out + tl.num_programs(0), tl.sum(weight * _log_count(size)) / terms)
    tl.store(out + 2 * tl.num_programs(0), tl.sum(weight * _log_count(rivals)) / terms)

    log_term = tl.where(weight > 0, tl.log(tl.where(weight > 0, weight, 1)) - log_denominator, _NOTHING)
    running = tl.where(starts, tl.associative_scan(log_term, 0, _add_logs, reverse=True), -_NOTHING)
    log_factor = tl.associative_scan(running, 0, _least)
    for view in tl.static_range(VIEWS):
        distance = _distances(row, lengths, anchor, columns + view)
        # Equal points get the zero subgradient.
        flat = (distance == 0) | (columns + view == anchor) | ~inside
        derivative = tl.exp(tl.where(flat, 0, log_factor - distance / temperature)) - share
        weights = derivative / (tl.where(flat, 1, distance) * temperature * terms)
        tl.debug_barrier()
        tl.store(row + columns + view, tl.where(flat, 0, weights), inside)


@triton.jit
def _distances(row, lengths, anchor, columns):
    own, theirs = tl.load(lengths + anchor), tl.load(lengths + columns)
    squares = own * own + theirs * theirs
    gap = squares - 2 * tl.load(row + columns)
    return tl.sqrt(tl.where(gap <= squares * _ROUNDING, 0, gap))


@triton.jit
def _add_logs(a, b):
    return tl.maximum(a, b) + tl.log(1 + tl.exp(-tl.abs(a - b)))


@triton.jit
def _least(a, b):
    return tl.minimum(a, b)


@triton.jit
def _log_count(count):
    return tl.log(tl.maximum(count, 1).to(tl.float64))
