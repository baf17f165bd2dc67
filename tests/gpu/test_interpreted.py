"""Without a GPU, Triton's interpreter runs the kernels. It must be chosen before they are imported."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

EXACTNESS = "tests/losses/rnc/test_exactness.py"
TESTS = [
    "tests/gpu/test_rendering.py",
    f"{EXACTNESS}::test_far_features_do_not_underflow",
    f"{EXACTNESS}::test_two_embeddings_have_nothing_to_contrast",
    f"{EXACTNESS}::test_equal_features_get_the_zero_subgradient",
    "tests/losses/rnc/test_ties.py::test_rounding_does_not_break_a_tie",
]


@pytest.mark.slow
def test_the_kernels_pass_their_tests_in_the_interpreter():
    pytest.importorskip("triton")
    run = subprocess.run(
        [sys.executable, "-m", "pytest", "-q", *TESTS],
        cwd=Path(__file__).parents[2],
        env=os.environ | {"TRITON_INTERPRET": "1", "CUDA_VISIBLE_DEVICES": ""},
        capture_output=True,
        text=True,
    )
    assert run.returncode == 0, run.stdout
    assert "skipped" not in run.stdout
