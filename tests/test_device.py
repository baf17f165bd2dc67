import platform
import subprocess
import sys
from pathlib import Path

import pytest
import torch

from rnc.device import fast_precision

# In its own process, because the tuning cannot be undone.
COUNT_PAGE_FAULTS = """
import resource
from rnc.device import choose_device

def faults():
    bytearray(1 << 26)
    before = resource.getrusage(resource.RUSAGE_SELF).ru_minflt
    bytearray(1 << 26)
    return resource.getrusage(resource.RUSAGE_SELF).ru_minflt - before

print(faults())
choose_device()
print(faults())
"""


@pytest.mark.skipif(platform.system() != "Linux", reason="reads the processor's flags from /proc")
def test_a_cpu_gets_bfloat16_only_if_it_has_the_instructions():
    native = "avx512_bf16" in Path("/proc/cpuinfo").read_text().split()
    assert fast_precision(torch.device("cpu")) == (torch.bfloat16 if native else torch.float32)


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="only glibc is tuned")
def test_choosing_a_device_stops_large_blocks_from_being_faulted_in_again():
    root = Path(__file__).parents[1]
    output = subprocess.check_output([sys.executable, "-c", COUNT_PAGE_FAULTS], cwd=root)
    untuned, tuned = map(int, output.split())
    assert tuned < untuned / 4
