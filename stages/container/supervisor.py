"""A container's first process. It runs the stage, and sends it the signals that arrive on standard input.

The input ends when the host's side dies, however it dies, and then the stage is ended too.
"""

import os
import signal
import subprocess
import sys
import threading
from contextlib import suppress

FORWARDED = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT)
# For a stage that has lost its host, and for what a finished stage leaves running.
_GRACE_SECONDS = 30


def supervise(command: list[str]) -> int:
    """Returns the status as a shell gives it."""
    stage = subprocess.Popen(command, stdin=subprocess.DEVNULL, process_group=0)

    def send(number: int, *_: object) -> None:
        with suppress(ProcessLookupError):
            os.killpg(stage.pid, number)

    def listen() -> None:
        while message := os.read(0, 1):
            send(message[0])
        send(signal.SIGTERM)
        signal.alarm(_GRACE_SECONDS)

    for number in FORWARDED:  # From `docker stop` and `docker kill`.
        signal.signal(number, send)
    status = -signal.SIGKILL.value
    signal.signal(signal.SIGALRM, lambda *_: sys.exit(_as_in_a_shell(status)))
    threading.Thread(target=listen, daemon=True).start()
    status = stage.wait()

    # Every process ends with this one, and MLflow's writer may still be closing the run.
    send(signal.SIGKILL)
    signal.alarm(_GRACE_SECONDS)
    with suppress(ChildProcessError):
        while True:
            os.wait()
    return _as_in_a_shell(status)


def _as_in_a_shell(status: int) -> int:
    return 128 - status if status < 0 else status


if __name__ == "__main__":
    sys.exit(supervise(sys.argv[1:]))
