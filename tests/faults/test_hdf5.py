"""HDF5 puts off small writes. If one fails when its array is closed, h5py goes on, and then crashes."""

import sys

import pytest

from tests.distributed.loopback import environment
from tests.faults.processes import MARKS, finished

pytestmark = MARKS

PROGRAM = """
import pathlib, resource, numpy
from rnc.errors import exit_on_user_error
from rnc.evaluation.findings import Finding, Findings, Key
from rnc.store import Sample, StoreInfo, write_store

path, info = pathlib.Path("out.h5"), StoreInfo(dataset="toy", modality="image", label_names=["a"], unit="b")
samples = (Sample(str(n), bytes(1000), (1.0,), "train") for n in range(900))
findings = {Key("a", "b", "c", n): Finding({}, {"errors": numpy.ones(250)}) for n in range(300)}
resource.setrlimit(resource.RLIMIT_FSIZE, (250_000, 250_000))
with exit_on_user_error("toy"):
"""


@pytest.mark.parametrize("write", ["write_store(path, info, samples)", "Findings(info, findings).save(path)"])
def test_a_full_disk_gives_a_message_and_no_file(write, tmp_path):
    output = finished([sys.executable, "-c", f"{PROGRAM}    {write}"], tmp_path, environment(), status=1)
    assert output == "ERROR in toy: Could not write out.h5: File too large. Free some space, and run again.\n"
    assert not list(tmp_path.iterdir())
