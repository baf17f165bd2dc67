"""`RnCLoss`, forward and backward, beside a sort + logcumsumexp + autograd baseline, on generated batches.

python -m benchmarks.loss           the default loss at 256 x 2 and 2,048 x 2
python -m benchmarks.loss options   other similarities, vector labels, small batches
python -m benchmarks.loss memory    peak extra memory at 16,384 x 2 (Linux)
"""

import argparse
import resource
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import torch
from torch import Tensor

from benchmarks.timing import CPU, best_times, hardware
from rnc import RnCLoss

DIM = 512


class Case(NamedTuple):
    samples: int
    labels: str = "continuous"  # or "tied" (100 whole numbers), or "vector"
    features: str = "random"  # or "trained", or "far apart" (trained, and stretched 100-fold)
    feature_sim: str = "l2"

    def __str__(self) -> str:
        return f"{self.samples:>5} x 2  {self.labels:<11}{self.features:<10}{self.feature_sim:<7}"


SUITES = {
    "default": [
        Case(samples, labels, features)
        for samples in (256, 2048)
        for labels in ("tied", "continuous")
        for features in ("random", "trained")
    ],
    "options": [
        Case(256, feature_sim="l1"),
        Case(256, feature_sim="cosine"),
        Case(256, labels="vector"),
        Case(256, features="far apart"),
        Case(64),
        Case(16),
    ],
}


def generate(case: Case) -> tuple[Tensor, Tensor]:
    torch.manual_seed(0)
    labels = 100 * torch.rand(case.samples, 2 if case.labels == "vector" else 1)
    if case.labels == "tied":
        labels = labels.floor()
    features = torch.randn(case.samples, 2, DIM)
    if case.features != "random":
        # Training leaves samples near a gentle curve, off the origin, with the two views of each close.
        along, across = torch.randn(2, DIM) / DIM**0.5
        curve = labels[:, :1] * along + 10 * (labels[:, :1] / 30).sin() * across
        features = 1 + (curve + 0.02 * torch.randn(case.samples, DIM))[:, None] + 0.001 * features
    if case.features == "far apart":
        features = 100 * features
    return features.requires_grad_(), labels


def baseline(features: Tensor, labels: Tensor, feature_sim: str, temperature: float = 2.0) -> Tensor:
    """The usual O(n^2 log n) form, with every derivative left to autograd."""
    points, labels = features.flatten(0, 1), labels.repeat_interleave(features.shape[1], 0)
    if feature_sim == "cosine":
        directions = torch.nn.functional.normalize(points)
        similarities = directions @ directions.T / temperature
    else:
        similarities = torch.cdist(points, points, p=1 if feature_sim == "l1" else 2) / -temperature
    nearness = torch.cdist(labels, labels, p=1).neg_().fill_diagonal_(1)
    nearness, order = nearness.sort(1)
    nearness = nearness[:, :-1].contiguous()  # the anchor itself sorts last
    similarities = similarities.gather(1, order[:, :-1])
    last_tie = torch.searchsorted(nearness, nearness, right=True) - 1
    return (similarities.logcumsumexp(1).gather(1, last_tie) - similarities).mean()


def compare(case: Case, device: torch.device) -> None:
    features, labels = (tensor.to(device) for tensor in generate(case))
    points, criterion = features.detach().flatten(0, 1), RnCLoss(feature_sim=case.feature_sim)
    values = {}

    def step(name: str, loss: Callable[[], Tensor]) -> None:
        value = loss()
        torch.autograd.grad(value, features)
        values[name] = value.item()

    jobs: dict[str, Callable[[], object]] = {
        "rnc": lambda: step("rnc", lambda: criterion(features, labels)),
        "baseline": lambda: step("baseline", lambda: baseline(features, labels, case.feature_sim)),
        "products": lambda: (points @ points.T) @ points,
    }
    ours, theirs, products = (1000 * seconds for seconds in best_times(jobs, 2, device=device).values())
    print(
        f"{case}{ours:>8.1f}{theirs:>10.1f}{theirs / ours:>9.1f}x{ours / products:>11.1f}x"
        f"{abs(values['baseline'] / values['rnc'] - 1):>12.0e}",
        flush=True,
    )


def measure_memory(samples: int = 16_384) -> None:
    features, labels = generate(Case(samples, features="trained"))
    # From what is resident now, not from the earlier peak, which would hide part of the loss's.
    resident_pages = int(Path("/proc/self/statm").read_text().split()[1])
    start = time.perf_counter()
    RnCLoss()(features, labels).backward()
    seconds = time.perf_counter() - start
    extra = (
        1024 * resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - resident_pages * resource.getpagesize()
    )
    print(f"{samples} x 2: {extra / 1e9:.2f} GB of extra memory at the peak, {seconds:.1f} s")


def run(suite: str, device: torch.device) -> None:
    print(f"Generated batches, {DIM} dimensions, float32: {hardware(device)}")
    if suite == "memory":
        measure_memory()
        return
    print(
        f"{'batch':>9}  {'labels':<11}{'features':<10}{'sim':<7}"
        f"{'rnc ms':>8}{'base ms':>10}{'speed-up':>10}{'/ products':>12}{'values off':>12}"
    )
    for case in SUITES[suite]:
        compare(case, device)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("suite", nargs="?", default="default", choices=[*SUITES, "memory"])
    run(parser.parse_args().suite, CPU)


if __name__ == "__main__":
    main()
