"""The commands that complete an installation. The project is not on PyPI, so none goes by its name alone."""

import json
import shlex
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import distributions

from rnc.errors import UserError

_NAME = "rank-n-contrast"
_PIP = [sys.executable, "-m", "pip", "install"]


def pipeline_command() -> str:
    """Adds the extra `pipeline`, from the path or address that the project was installed from."""
    records = (found.read_text("direct_url.json") for found in distributions(name=_NAME))
    if not (record := next(filter(None, records), None)):
        return shlex.join([*_PIP, "PATH_OF_A_CLONE[pipeline]"])
    origin = json.loads(record)
    address = origin["url"]
    if git := origin.get("vcs_info"):
        # The pip that comes with Python 3.11 refuses a git address that has no host.
        address = address.replace("file:///", "file://localhost/")
        address = f"{git['vcs']}+{address}@{git['commit_id']}"
    if origin.get("dir_info", {}).get("editable"):
        return shlex.join([*_PIP, "--editable", f"{address}[pipeline]"])
    return shlex.join([*_PIP, f"{_NAME}[pipeline] @ {address}"])


@contextmanager
def naming_missing_libraries() -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        raise UserError(
            f"This needs the module {error.name}, which is not installed. "
            f"The extra `pipeline` brings every library:\n  {pipeline_command()}"
        ) from None
    except ImportError as error:
        if error.name != "cv2":
            raise
        command = shlex.join([*_PIP, "--force-reinstall", "--no-deps", "opencv-python-headless"])
        raise UserError(f"OpenCV cannot be loaded ({error}). Use its headless build:\n  {command}") from None
