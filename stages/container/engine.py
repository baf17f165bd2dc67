"""Docker or Podman, and the options in which they differ."""

import os
import shutil
import subprocess
from dataclasses import dataclass
from typing import Self

from rnc.errors import UserError

NAMES = ("docker", "podman")
_INSTALL = {"docker": "sudo apt-get install docker.io", "podman": "sudo apt-get install podman"}
_REPAIR = {
    "docker": "Start it with `sudo systemctl start docker`. To be allowed to use it, run "
    "`sudo usermod -aG docker $USER` and log in again",
    "podman": "Run `podman info` for details",
}


@dataclass(frozen=True)
class Engine:
    name: str

    @classmethod
    def chosen(cls) -> Self:
        """The one that RNC_ENGINE names, or else the first that answers."""
        if not (name := os.environ.get("RNC_ENGINE")):
            name = next((name for name in NAMES if _answers(name)), NAMES[0])
        if name not in NAMES:
            raise UserError(f"RNC_ENGINE must be docker or podman, not {name!r}. Unset it to run natively.")
        if not shutil.which(name):
            raise UserError(
                f"{name} is not installed. On Debian or Ubuntu, run `{_INSTALL[name]}`. "
                "To run stages natively, unset RNC_ENGINE."
            )
        return cls(name)

    def ask(self, *question: str) -> str:
        done = subprocess.run([self.name, *question], capture_output=True, text=True)
        if done.returncode:
            raise UserError(f"{self.name} does not answer: {done.stderr.strip()}\n{_REPAIR[self.name]}.")
        return done.stdout.strip()

    def user(self) -> tuple[int, int]:
        """The user and group in a container that stand for the caller."""
        if self.name == "docker" and "rootless" in self.ask("info", "--format={{.SecurityOptions}}"):
            return 0, 0
        return os.getuid(), os.getgid()

    def identity_options(self, user: int, group: int) -> list[str]:
        """With the caller's other groups, through which shared datasets are often readable."""
        options = [f"--user={user}:{group}"]
        if self.name == "podman" and user:
            return [*options, "--userns=keep-id", "--group-add=keep-groups"]
        return [*options, *(f"--group-add={other}" for other in os.getgroups() if user)]

    @property
    def gpu_option(self) -> str:
        return "--gpus=all" if self.name == "docker" else "--device=nvidia.com/gpu=all"

    @property
    def gpu_setup(self) -> str:
        if self.name == "docker":
            return "sudo nvidia-ctk runtime configure --runtime=docker && sudo systemctl restart docker"
        return "sudo nvidia-ctk cdi generate --output=/etc/cdi/nvidia.yaml"


def _answers(name: str) -> bool:
    return bool(shutil.which(name)) and subprocess.run([name, "version"], capture_output=True).returncode == 0
