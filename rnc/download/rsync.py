"""Copying a folder with rsync, over ssh when it is on another machine."""

import os
import re
import shutil
import subprocess
import tempfile
import time
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from filelock import FileLock

from rnc.errors import UserError
from rnc.parent import end_with_parent

# Neither the user nor the host may begin with a dash, or ssh would take it for an option.
_REMOTE = re.compile(r"(?:\w[\w.-]*@)?\w[\w.-]*:(?![:-]|//)[\w./~+ -]+")
# Batch mode fails at once where ssh would wait for a password. A host whose key has changed is refused.
_SSH = "ssh -o BatchMode=yes -o IdentitiesOnly=yes -o StrictHostKeyChecking=accept-new -o ConnectTimeout=30"
# rsync's codes for a broken or silent connection, and ssh's own.
_CONNECTION_LOST = {10, 12, 30, 35, 255}
_PARTIAL, _BROKEN_LINK = 23, "symlink has no referent"
_HARMLESS = re.compile(rf"{_BROKEN_LINK}|rsync error: some files|Warning: Permanently added")
_REFUSED = re.compile(r"Permission denied \(|Host key verification failed|Load key ")


class AccessDenied(UserError):
    """ssh could not log in."""


def sync(
    source: str,
    folder: Path,
    *,
    key: Path | None = None,
    exclude: Sequence[str] = (),
    pauses: Sequence[float] = (2, 10, 30, 60),
) -> None:
    """Bring `folder` up to date with the contents of `source`, a folder or `user@host:path`.

    Links become the files that they point to. A file takes its name only when it is whole, and a later
    call resumes it. A lost connection is tried again after each of `pauses`, in seconds.
    Raises AccessDenied if the login fails, and UserError for any other failure.
    """
    remote = _REMOTE.fullmatch(source) is not None
    if not remote and not Path(source).is_dir():
        raise UserError(f"{source!r} is neither a folder nor an address of the form user@host:path.")
    for program in ["rsync", "ssh"] if remote else ["rsync"]:
        if not shutil.which(program):
            raise UserError(f"Fetching {source} needs {program}. Install it with your package manager.")
    folder.mkdir(parents=True, exist_ok=True)
    # A killed rsync leaves its unfinished file under a random name, so those have a folder of their own.
    drafts = folder.absolute().with_name(f".{folder.name}.partial")
    command = [
        "rsync",
        *("--recursive", "--times", "--copy-links", "--prune-empty-dirs", "--verbose"),
        *("--partial-dir=.partial", f"--temp-dir={drafts}", "--timeout=300", "--chmod=u+rwX"),
        *(f"--exclude={pattern}" for pattern in exclude),
        f"--rsh={_SSH} -i key" if key else f"--rsh={_SSH}",
        "--",
        f"{source.rstrip('/') if remote else Path(source).absolute()}/",
        str(folder.absolute()),
    ]
    with FileLock(drafts.with_suffix(".lock")), tempfile.TemporaryDirectory() as scratch:
        shutil.rmtree(drafts, ignore_errors=True)
        drafts.mkdir(exist_ok=True)
        if key:
            # ssh sees only this link, so the key's path needs no quoting and reaches no message or log.
            Path(scratch, "key").symlink_to(key.absolute())
        _run(command, scratch, source, pauses)
        shutil.rmtree(drafts, ignore_errors=True)


def _run(command: list[str], cwd: str, source: str, pauses: Sequence[float]) -> None:
    for pause in (*pauses, None):
        result = subprocess.run(
            command,
            cwd=cwd,
            stdin=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            text=True,
            errors="replace",
            preexec_fn=partial(end_with_parent, os.getpid()),
        )
        if result.returncode == 0:
            return
        # One broken link must not hold back the whole corpus.
        complaints = [line for line in result.stderr.splitlines() if line and not _HARMLESS.match(line)]
        if result.returncode == _PARTIAL and _BROKEN_LINK in result.stderr and not complaints:
            print(result.stderr, end="", flush=True)
            return
        said = "\n".join(result.stderr.strip().splitlines()[-8:])
        if _REFUSED.search(result.stderr):
            raise AccessDenied(f"Could not log in to {source}:\n{said}")
        if pause is None or result.returncode not in _CONNECTION_LOST:
            raise UserError(f"rsync could not fetch {source}:\n{said}\nRun again to resume.")
        print(f"The connection was lost. Resuming in {pause:g} s.", flush=True)
        time.sleep(pause)
