import pytest
import torch

from benchmarks.official import rnc_loss
from rnc import RnCLoss
from tests.losses.rnc.formula import assert_close, evaluate


@pytest.mark.parametrize("columns", [1, 2])
def test_the_baseline_computes_the_same_loss_and_gradient(columns):
    torch.manual_seed(0)
    # Whole numbers, since only RnCLoss ties distances that differ by rounding.
    features, labels = torch.randn(12, 2, 16), torch.randint(8, (12, columns)).float()
    assert_close(evaluate(rnc_loss, features, labels), evaluate(RnCLoss(), features, labels))
