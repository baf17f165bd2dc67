"""On PYTHONPATH, this lets a test stop a stage at an exact point, and keeps every process off the network.

TRIPWIRE is [job file, event, pattern, count, marker]. At the count-th such event the stage writes its process
id to the marker, and waits for as long as that exists. An event is a training "step" or one of Python's audit
events, or several joined by "|". Its arguments must match the pattern.

ATTEMPTS is a file. Each use of the network is noted there and refused, except for the test's OWN_PORT.
"""

import json
import os
import re
import signal
import socket
import sys
import time
from pathlib import Path


def set_tripwire(job, wanted, pattern, count, marker):
    if sys.orig_argv[1:3] != ["-m", "stages"] or job not in sys.orig_argv[3]:
        return

    def pause(event, arguments):
        nonlocal count
        if event in wanted.split("|") and re.search(pattern, str(arguments)) and (count := count - 1) == 0:
            Path(marker).symlink_to(str(os.getpid()))
            while Path(marker).is_symlink():
                time.sleep(0.02)

    sys.addaudithook(pause)
    # Tests that run in the background would pass on their deafness to Ctrl-C.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    if wanted == "step":
        from tqdm import tqdm

        def update(bar, n=1, plain=tqdm.update):
            if getattr(bar, "unit", None) == "step":
                sys.audit("step", bar.desc)
            return plain(bar, n)

        tqdm.update = update


def refuse_the_network(event, arguments):
    own = ("127.0.0.1", int(os.environ.get("OWN_PORT", -1))) if event.startswith("socket.") else None
    if own and own in (arguments[:2], arguments[-1:] and arguments[-1]):
        return
    sends = event in ("socket.connect", "socket.sendto", "socket.sendmsg")
    if (
        (sends and arguments[0].family != socket.AF_UNIX)
        or event in ("socket.getaddrinfo", "socket.gethostbyname", "socket.gethostbyaddr")
        # DVC reports from a daemon, which would start without this file.
        or (event == "subprocess.Popen" and "daemon" in arguments[1])
    ):
        note(f"attempt: {event} {arguments[:2]} by {sys.orig_argv}")
        raise OSError("this test allows no network")


def note(line):
    with Path(os.environ["ATTEMPTS"]).open("a") as file:
        file.write(line.replace("\n", " ") + "\n")


if "TRIPWIRE" in os.environ:
    set_tripwire(*json.loads(os.environ["TRIPWIRE"]))
if "ATTEMPTS" in os.environ:
    note(f"watched: {' '.join(sys.orig_argv[1:])}")
    sys.addaudithook(refuse_the_network)
