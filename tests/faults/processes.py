"""Running a command up to an exact point, and doing it harm there."""

import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
import pytest

HOOKS = Path(__file__).with_name("hooks")
MARKS = [
    pytest.mark.slow,
    pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's control of other processes"),
]
# Only a failing test waits this long.
TIMEOUT = 600


def wait_for(condition):
    deadline = time.monotonic() + TIMEOUT
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


class Running:
    """A command in a session of its own. It and all that it starts share one pipe for their output."""

    def __init__(self, command, folder, environment):
        paths = os.pathsep.join(filter(None, [str(HOOKS), environment.get("PYTHONPATH")]))
        self.process = psutil.Popen(
            command,
            cwd=folder,
            env=environment | {"PYTHONPATH": paths},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            start_new_session=True,
        )
        self.family, self.stage, self.output = [self.process], None, None

    def finish(self):
        """Wait until the last of its processes has ended, and return its status."""
        if self.output is None:
            self.output, _ = self.process.communicate(timeout=TIMEOUT)
        return self.process.poll()

    def signal_group(self, number):
        """As a terminal or `timeout` does."""
        os.killpg(self.process.pid, number)

    def kill_all(self):
        """As a power cut does: all are stopped first, so that none can react to another's end."""
        for action in (psutil.Process.suspend, psutil.Process.kill):
            for member in self.family:
                with suppress(psutil.NoSuchProcess):
                    action(member)


@contextmanager
def paused(command, folder, environment, *, event, pattern="", count=1, job=""):
    """Yield it once a stage has reached the tripwire. After the block, it goes on if it can."""
    with tempfile.TemporaryDirectory() as scratch:
        marker = Path(scratch, "paused")
        wire = json.dumps([job, event, pattern, count, str(marker)])
        running = Running(command, folder, environment | {"TRIPWIRE": wire})
        try:
            wait_for(lambda: marker.is_symlink() or running.process.poll() is not None)
            assert marker.is_symlink(), (running.finish(), running.output)
            running.stage = psutil.Process(int(str(marker.readlink())))
            running.family += running.process.children(recursive=True)
            yield running
            marker.unlink()
            running.finish()
        finally:
            running.kill_all()


def finished(command, folder, environment, *, status=0):
    """Its output."""
    running = Running(command, folder, environment)
    assert running.finish() == status, running.output[-5000:]
    return running.output


def fill_disk(process, room=1000):
    """From now on the kernel refuses its writes beyond `room` bytes of any file."""
    process.rlimit(resource.RLIMIT_FSIZE, (room, room))


def leftovers(folder):
    """Drafts, checkpoints and unsent events."""
    patterns = ("**/*.partial", "outputs/*/checkpoints/*", "mlruns/unsent*/*")
    return [path for pattern in patterns for path in folder.glob(pattern)]
