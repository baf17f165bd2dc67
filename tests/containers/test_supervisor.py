import signal
import subprocess
import sys
from pathlib import Path

import pytest


def supervised(program):
    command = [sys.executable, "-m", "stages.container.supervisor", sys.executable, "-uc", program]
    return subprocess.Popen(
        command, cwd=Path(__file__).parents[2], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    )


def test_the_stages_status_is_passed_on():
    with supervised("raise SystemExit(3)") as process:
        assert process.wait(60) == 3


@pytest.mark.parametrize(
    ("message", "number"),
    [(bytes([signal.SIGQUIT]), signal.SIGQUIT), (b"", signal.SIGTERM)],
    ids=["sent", "host died"],
)
def test_a_signal_reaches_the_stage(message, number):
    waiting = (
        f"import signal, sys; signal.signal({number:d}, lambda n, _: sys.exit(n)); print(); signal.pause()"
    )
    with supervised(waiting) as process:
        process.stdout.readline()
        if message:
            process.stdin.write(message)
            process.stdin.flush()
        else:
            process.stdin.close()
        assert process.wait(60) == number
