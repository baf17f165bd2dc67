"""A stand-in for ssh that runs the remote command here, so that both ends of rsync are real."""

import os

_SCRIPT = """#!/bin/sh
echo "$@" >> "{log}"
while [ "$1" != rsync ]; do
    [ "$1" = -i ] && cat "$2" > "{log}.key"
    shift
done
{before}
exec sh -c "$*"
"""


def install_ssh(folder, monkeypatch, before=""):
    """Returns the log of its calls. `before` is shell code to run first; the key is copied to <log>.key."""
    script, log = folder / "bin" / "ssh", folder / "ssh.log"
    script.parent.mkdir()
    script.write_text(_SCRIPT.format(log=log, before=before))
    script.chmod(0o755)
    monkeypatch.setenv("PATH", f"{script.parent}{os.pathsep}{os.environ['PATH']}")
    return log
