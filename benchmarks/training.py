"""Training beside the official recipe, on real SkyFinder frames. `make bench` runs this.

    RNC_SAMPLE_DATA=<folder that holds skyfinder/> python -m benchmarks.training [--device cuda]

Without RNC_SAMPLE_DATA it reads the sample profile's store. The ratios are printed, and written with their
details to build/bench.json.
"""

import argparse
import json
from collections.abc import Sequence
from typing import Any, NamedTuple

import torch

from benchmarks import augment, heads, pretraining
from benchmarks.frames import ROOT, real_frames
from benchmarks.timing import DEVICES, hardware, named_device
from rnc.device import choose_device
from rnc.errors import exit_on_user_error
from rnc.store import Sample

RESULTS = ROOT / "build/bench.json"


class Plan(NamedTuple):
    pretrain_works: tuple[pretraining.Work, ...]
    heads_work: heads.Work
    augment_works: tuple[augment.Work, ...] = (augment.Work(224, 2),)


PLANS = {
    # The cost of the heads is proportional to the samples on both sides, so a few will do.
    "cpu": Plan((pretraining.Work(224, 32, 2), pretraining.Work(64, 256, 2)), heads.Work(224, 128, 16)),
    # Long epochs, so that loading gets ahead of the GPU as it does in a real run.
    "cuda": Plan(
        (pretraining.Work(224, 256, 48), pretraining.Work(64, 256, 48)), heads.Work(224, 8192, 1024)
    ),
}


def measure(frames: Sequence[Sample], plan: Plan, device: torch.device) -> dict[str, Any]:
    """Print each comparison as it ends. Return each one's ratio under its name, and then "details"."""
    choose_device()  # Its tuning of the process serves both sides.
    print(f"{(machine := hardware(device))}\nRatios are our speed over the official recipe's.", flush=True)
    rows = {}

    rows["heads"] = row = heads.compare(frames, plan.heads_work, device)
    print(
        f"\nheads: {row['ratio']:.1f}x\n"
        f"  {len(row['heads'])} heads, {row['recipe']['epochs']} epochs, ResNet-18 at {row['size']} px in "
        f"float32, {row['train_samples']} training and {row['val_samples']} validation frames\n"
        f"  ours {row['seconds']['ours']:.1f} s in full; baseline {row['seconds']['baseline_scaled']:.0f} s, "
        f"scaled from the best of {row['baseline_epochs_timed']} epochs of each head",
        flush=True,
    )

    for work in plan.pretrain_works:
        rows[f"pretrain_{work.size}"] = row = pretraining.compare(frames, work, device)
        rates = row["views_per_second"]
        print(
            f"\npretrain_{work.size}: {row['ratio']:.2f}x in {row['precision']}, "
            f"{row['ratio_float32']:.2f}x with ours in float32\n"
            f"  ResNet-18, batch {work.batch_size} x 2, views a second: baseline {rates['baseline']:.0f}, "
            f"ours {rates['ours']:.0f}, ours in float32 {rates['ours_float32']:.0f}\n"
            f"  {row['share_outside_encoder']:.1%} of our step is outside the encoder's forward and backward",
            flush=True,
        )

    print("\nDecoding and augmenting on one core:")
    table = augment.compare(frames, plan.augment_works)
    rows["augment"] = row = {"ratio": min(line["ratio"] for line in table), "rows": table}
    print(f"augment: {row['ratio']:.1f}x, the worst of these")

    details = {"hardware": machine, "device": device.type, **rows}
    return {name: row["ratio"] for name, row in rows.items()} | {"details": details}


def run(device: torch.device) -> None:
    results = measure(real_frames(), PLANS[device.type], device)
    RESULTS.parent.mkdir(exist_ok=True)
    RESULTS.write_text(json.dumps(results, indent=1) + "\n", encoding="utf-8")
    print(f"\nWrote {RESULTS}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--device", choices=DEVICES, help="default: the GPU if there is one")
    with exit_on_user_error("the benchmark"):
        run(named_device(parser.parse_args().device))


if __name__ == "__main__":
    main()
