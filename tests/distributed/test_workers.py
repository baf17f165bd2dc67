"""Two real workers against one process on the whole batch."""

import io
import subprocess

import numpy as np
import pytest
import torch
from PIL import Image

from rnc.distributed.workers import ALONE, Workers
from rnc.errors import UserError
from rnc.store import Sample, StoreInfo, write_store
from tests.distributed.cases import BATCH, CASES, assembled, in_bfloat16, outcome, timm_norm
from tests.distributed.loopback import TIMEOUT, TORCHRUN, environment
from tests.stores import signal_store


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Signals whose labels repeat, and images of many shapes, on which their crops' draws depend."""
    folder, rng = tmp_path_factory.mktemp("workers"), np.random.default_rng(0)
    signal_store(folder / "signals.h5", n=40)

    def image(number):
        file = io.BytesIO()
        Image.fromarray(rng.integers(256, size=(*rng.integers(8, 60, 2), 3), dtype=np.uint8)).save(
            file, "PNG"
        )
        return Sample(str(number), file.getvalue(), tuple(rng.uniform(0, 40, 2)), "train")

    info = StoreInfo(dataset="toy", modality="image", label_names=("a", "b"), unit="", generated=True)
    write_store(folder / "images.h5", info, map(image, range(15)))
    return folder


@pytest.fixture(scope="module")
def workers(folder):
    command = [*TORCHRUN, "-m", "tests.distributed.cases", str(folder)]
    subprocess.run(command, env=environment(), check=True, timeout=TIMEOUT)
    return [torch.load(folder / f"{rank}.pt") for rank in range(2)]


def gap(ours, expected):
    ours, expected = (torch.cat([x.flatten() for x in named.values()]) for named in (ours, expected))
    return (ours - expected).norm() / expected.norm()


@pytest.mark.slow
@pytest.mark.parametrize("case", CASES, ids="-".join)
def test_two_workers_train_as_one_process_does(folder, workers, case):
    alone, first, second = outcome(folder, *case, ALONE), *(results[case] for results in workers)
    assert torch.equal(torch.cat([first["inputs"], second["inputs"]]), alone["inputs"])
    torch.testing.assert_close(first["values"], alone["values"], rtol=1e-4, atol=1e-6)
    assert gap(first["gradients"], alone["gradients"]) < 1e-4
    torch.testing.assert_close(first["curve"], alone["curve"], rtol=1e-4, atol=1e-6)
    torch.testing.assert_close(first["state"], alone["state"], rtol=1e-3, atol=1e-4)
    for key in ("values", "gradients", "curve", "state"):
        torch.testing.assert_close(second[key], first[key], rtol=0, atol=0)


@pytest.mark.slow
def test_each_worker_takes_only_its_own_samples_and_anchors(workers):
    steps = [results["images", "rnc"] for results in workers]
    assert [len(step["inputs"]) for step in steps] == [step["anchors"] for step in steps] == [5, 6]


@pytest.mark.slow
def test_each_layer_keeps_its_precision_in_bfloat16(folder, workers):
    alone, shared = in_bfloat16(folder, ALONE), workers[0]["bfloat16"]
    assert shared["types"] == alone["types"] == ["torch.bfloat16"] * 3 + ["torch.float32"]
    torch.testing.assert_close(shared["values"], alone["values"], rtol=0.01, atol=0)


@pytest.mark.slow
def test_timms_batch_norm_takes_the_whole_batch(workers):
    torch.testing.assert_close(torch.cat([results["timm"] for results in workers]), timm_norm(ALONE))


def test_more_workers_than_a_batch_has_samples_are_refused(folder):
    with pytest.raises(UserError, match=f"12 workers cannot share a batch of {BATCH}"):
        assembled(folder, "signals", "rnc", Workers(0, 12))
