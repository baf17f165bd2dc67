"""Starting a stage again inside a container, and standing in for it on the host."""

import getpass
import os
import shlex
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from rnc.errors import UserError
from rnc.files import whole
from stages.container.access import Access
from stages.container.engine import Engine
from stages.container.image import built_target, has_gpu, image_name
from stages.container.mounts import Bind
from stages.container.supervisor import FORWARDED
from stages.job import Job, workspace
from stages.launch import SPREAD, replace_process, words_of

_OPTIONS = (
    *("--rm", "--interactive", "--pull=never", "--log-driver=none", "--label=rank-n-contrast"),
    # The host's shared memory, and no limit on threads. Relabelling for SELinux would change users' files.
    *("--ipc=host", "--pids-limit=-1", "--security-opt=label=disable", "--security-opt=no-new-privileges"),
)
# The engines' own exit statuses.
_NOT_STARTED = (125, 126, 127)


def run_in_container(argument: str, job: Job | None) -> int:
    """`python -m stages ARGUMENT`. Returns its exit status."""
    engine, access = Engine.chosen(), Access(job)
    access.mounts.follow_links(Path(argument))
    if job and job.stage in SPREAD:
        _place_launcher(argument, access)
    words = command(engine, access, ["python", "-m", "stages", argument])
    if (status := _attend(words)) in _NOT_STARTED and engine.gpu_option in words:
        raise UserError(
            f"{engine.name} could not start the container. To pass GPUs through, install NVIDIA's Container "
            f"Toolkit and run `{engine.gpu_setup}`. To do without them, set RNC_IMAGE=cpu."
        )
    return status


def command(engine: Engine, access: Access, program: list[str]) -> list[str]:
    target, (user, group) = built_target(engine), engine.user()
    home, cache = Path.home(), workspace() / ".cache"
    # ssh and torch need the user to have a name.
    accounts, account = cache / f"passwd-{user}", f"{getpass.getuser()}:x:{user}:{group}::{home}:/bin/sh\n"
    if not accounts.exists() or accounts.read_text(encoding="utf-8") != account:
        with whole(accounts) as draft:
            draft.write_text(account, encoding="utf-8")
    settings = {
        "HOME": home,
        "RNC_RUNNING_IMAGE": image_name(target),
        "MPLCONFIGDIR": cache / "matplotlib",
        "TRITON_CACHE_DIR": cache / "triton",
        "PYTHONUNBUFFERED": 1,
        # The workspace may be part of a repository whose folder the engine has made.
        "GIT_DISCOVERY_ACROSS_FILESYSTEM": 1,
        "GIT_CONFIG_COUNT": 1,
        "GIT_CONFIG_KEY_0": "safe.directory",
        "GIT_CONFIG_VALUE_0": "*",
    }
    # The number of cores decides the number of threads, and so the rounding.
    cores = ",".join(map(str, sorted(os.sched_getaffinity(0))))
    return [
        *(engine.name, "run", *_OPTIONS, *engine.identity_options(user, group)),
        *(["--network=host"] if access.network else ["--network=none", "--hostname=localhost"]),
        *([engine.gpu_option] if target == "cuda" and has_gpu() else []),
        *([] if access.mounts.shows(home) else [f"--tmpfs={home}:mode=1777"]),
        *access.mounts.options(),
        Bind(accounts, writable=False).option(Path("/etc/passwd")),
        f"--workdir={Path.cwd()}",
        # By name alone, so that no secret shows in the list of processes.
        *(f"--env={name}" for name in sorted(access.variables)),
        *(f"--env={name}={value}" for name, value in settings.items()),
        *words_of("RNC_RUN_OPTIONS"),
        image_name(target),
        *("taskset", "--cpu-list", cores, "python", "-m", "stages.container.supervisor", *program),
    ]


def _place_launcher(argument: str, access: Access) -> None:
    """torchrun runs in the container. What comes before it, such as srun, starts this stage on each host."""
    words = words_of("RNC_LAUNCHER")
    at = next((n for n, word in enumerate(words) if Path(word).name == "torchrun"), None)
    if at is None:
        return
    os.environ["RNC_LAUNCHER"] = shlex.join(["torchrun", *words[at + 1 :]])
    if at:
        replace_process([*words[:at], sys.executable, "-m", "stages", argument])
    if "--standalone" not in words:
        access.connect()


def _attend(words: list[str]) -> int:
    """Signals go down a pipe to the supervisor. In its own session, the engine's client gets none of them."""
    reading, writing = os.pipe()

    def forward(number: int, _: object) -> None:
        with suppress(BrokenPipeError):
            os.write(writing, bytes([number]))

    for number in FORWARDED:
        if signal.getsignal(number) != signal.SIG_IGN:  # As under nohup.
            signal.signal(number, forward)
    return subprocess.call(words, stdin=reading, start_new_session=True)
