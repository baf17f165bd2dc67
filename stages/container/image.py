"""Which image a stage runs in. As a program, `make image`, it builds that image."""

import hashlib
import os
import subprocess
import sys
from pathlib import Path

from rnc.errors import UserError, exit_on_user_error
from stages.container.engine import Engine
from stages.launch import words_of

ROOT = Path(__file__).parents[2]
_DOCKERFILE = ROOT / "docker" / "Dockerfile"
_REPOSITORY = "localhost/rank-n-contrast"


def has_gpu() -> bool:
    """Whether NVIDIA's driver is loaded, on Linux or in WSL, and its GPUs are not hidden."""
    loaded = Path("/proc/driver/nvidia/version").exists() or Path("/usr/lib/wsl/lib/nvidia-smi").exists()
    return loaded and os.environ.get("CUDA_VISIBLE_DEVICES") not in ("", "-1")


def targets() -> list[str]:
    """The Dockerfile's targets that will do here, the best first. The CUDA image runs on a CPU too."""
    if (target := os.environ.get("RNC_IMAGE")) and target not in ("cpu", "cuda"):
        raise UserError(f"RNC_IMAGE must be cpu or cuda, not {target!r}.")
    return [target] if target else ["cuda"] if has_gpu() else ["cpu", "cuda"]


def image_name(target: str) -> str:
    """The tag holds a checksum of what the image is built from, so an outdated image is never found."""
    recipe = _DOCKERFILE.read_bytes() + (ROOT / "requirements.txt").read_bytes()
    return f"{_REPOSITORY}:{target}-{hashlib.sha256(recipe).hexdigest()[:12]}"


def built_target(engine: Engine) -> str:
    """The best target whose image exists."""
    built = engine.ask("images", "--format={{.Repository}}:{{.Tag}}", _REPOSITORY).split()
    for target in targets():
        if image_name(target) in built:
            return target
    best = targets()[0]
    fault = (
        f"The {best} image was built from another requirements.txt or Dockerfile than this one"
        if any(name.startswith(f"{_REPOSITORY}:{best}-") for name in built)
        else f"There is no {best} image yet"
    )
    raise UserError(f"{fault}. Build it with `make image RNC_ENGINE={engine.name} RNC_IMAGE={best}`.")


def build(engine: Engine, target: str) -> int:
    engine.ask("version")
    options = [f"--file={_DOCKERFILE}", f"--target={target}", f"--tag={image_name(target)}"]
    return subprocess.call([engine.name, "build", *options, *words_of("RNC_BUILD_OPTIONS"), ROOT])


if __name__ == "__main__":
    with exit_on_user_error("make image"):
        sys.exit(build(Engine.chosen(), targets()[0]))
