"""Check `RnCLoss` against the plain float64 formula on a device, then run the loss and training benchmarks.

    RNC_SAMPLE_DATA=<folder that holds skyfinder/> python -m benchmarks.cuda [--device cpu]

It ends before any timing if the check fails. So far it has been run only with --device cpu, never on a GPU.
"""

import argparse
import importlib
import sys

import torch

from benchmarks import loss, training
from benchmarks.timing import DEVICES, hardware, named_device
from rnc import RnCLoss
from rnc.errors import exit_on_user_error

# The tests' oracle. Imported by name, so that mypy does not follow it into code without annotations.
oracle = importlib.import_module("tests.losses.rnc.formula")

VALUE_TOLERANCE, GRADIENT_TOLERANCE = 1e-5, 1e-4
CASES = [
    loss.Case(128),
    loss.Case(128, labels="tied"),
    loss.Case(128, labels="vector"),
    loss.Case(128, features="trained"),
    loss.Case(128, features="far apart"),
    loss.Case(128, feature_sim="l1"),
    loss.Case(128, feature_sim="cosine"),
]


def matches_formula(case: loss.Case, device: torch.device) -> bool:
    """Print the relative errors of the loss on `device`. The formula runs on the CPU."""
    features, labels = loss.generate(case)
    # The formula is given whole thousandths, so that its ties are exact.
    thousandths = (1000 * labels.double()).round()
    criterion = RnCLoss(feature_sim=case.feature_sim)
    value, gradient = oracle.evaluate(criterion, features.to(device), (thousandths / 1000).to(device))
    expected = oracle.formula(features, thousandths, feature_sim=case.feature_sim)
    value_error, gradient_error = oracle.errors((value, gradient.cpu()), expected)
    matches = value_error <= VALUE_TOLERANCE and gradient_error <= GRADIENT_TOLERANCE
    print(f"{case}value {value_error:.0e}, gradient {gradient_error:.0e}: {'ok' if matches else 'WRONG'}")
    return matches


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--device", choices=DEVICES, default="cuda")
    with exit_on_user_error("the benchmark"):
        device = named_device(parser.parse_args().device)
        print(f"Errors against the formula, on generated batches: {hardware(device)}")
        if wrong := sum(not matches_formula(case, device) for case in CASES):
            sys.exit(f"RnCLoss differs from the formula on {device} in {wrong} of {len(CASES)} cases.")
        print()
        loss.run("default", device)
        print()
        training.run(device)


if __name__ == "__main__":
    main()
