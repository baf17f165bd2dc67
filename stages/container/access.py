"""What a stage needs from the host: folders, environment variables and the network."""

import json
import os
import subprocess
from pathlib import Path
from urllib.parse import urlsplit

from rnc.download.sources import checked_places, is_address, is_complete
from rnc.encoders.settings import TIMM
from rnc.settings import module_names
from stages._dataset import dataset_settings
from stages.container.mounts import Mounts
from stages.job import Job, workspace
from stages.launch import TRACKED

# The beginnings of variables' names.
_FOR_EVERY_STAGE = (
    *("RNC_", "DVC_ROOT", "DVC_STAGE", "DVC_EXP_NAME", "DVC_EXP_BASELINE_REV", "TQDM_", "TZ"),
    *("PYTHONHASHSEED", "PYTHONWARNINGS", "PYTHONDONTWRITEBYTECODE", "LOKY_", "NUMBA_NUM_THREADS"),
    *("OMP_", "GOMP_", "MKL_", "OPENBLAS_", "ONEDNN_", "ATEN_", "TORCH_", "PYTORCH_", "GLOO_", "NCCL_"),
    *("CUDA_VISIBLE_DEVICES", "CUDA_DEVICE_ORDER", "CUDA_LAUNCH_BLOCKING", "CUBLAS_"),
)
_FOR_THE_NETWORK = (
    *("HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY", "http_proxy", "https_proxy", "all_proxy"),
    *("no_proxy", "SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE"),
)
_SSH_KEY, _PASSWORD = "RNC_TUAB_SSH_KEY", "RNC_AGEDB_PASSWORD"
# With RNC_ENGINE, the stage would start a container of its own.
_WITHHELD = ("RNC_ENGINE", "RNC_BUILD_OPTIONS", "RNC_RUN_OPTIONS", _SSH_KEY, _PASSWORD)


class Access:
    """`job` is None for the plan, which needs only the workspace."""

    def __init__(self, job: Job | None) -> None:
        self.mounts, self.network = Mounts(), False
        self.variables = {name for name in os.environ if name.startswith(_FOR_EVERY_STAGE)} - {*_WITHHELD}
        # A queued experiment runs in a copy, and uses the real workspace too.
        for folder in (workspace(), Path.cwd(), Path(os.environ.get("TMPDIR", "."))):
            self.mounts.writable(folder)
        self._pass("TMPDIR")
        # For the commit. A linked worktree, or a workspace inside a repository, keeps this elsewhere.
        git = subprocess.run(["git", "rev-parse", "--git-common-dir"], capture_output=True, text=True)
        self.mounts.read_only(Path(git.stdout.removesuffix("\n")))
        if job and job.stage in ("survey", "download", "prepare") and not job.settings["generated"]:
            self._sources(job)
        # After the sources, which may enclose an output. Any of these may be a link to another disk.
        for name in ("data", "outputs", "results", "mlruns", "mlflow.db"):
            self.mounts.writable(workspace() / name)
        if job is None:
            return
        self.mounts.writable(job.checkpoints)
        for path in map(Path, job.paths.values()):
            self.mounts.writable(path.parent)
            # DVC's `cache.type symlink` leaves links into a cache that may lie anywhere.
            self.mounts.follow_links(path)
        if job.stage in TRACKED:
            self._tracking()
        if _starts_pretrained(job):
            self._pretrained_weights()

    def connect(self) -> None:
        self.network = True
        self._pass(*_FOR_THE_NETWORK)

    def _sources(self, job: Job) -> None:
        settings = dataset_settings(job)
        places = checked_places(settings).values()
        self.mounts.read_only(*(workspace() / Path(p).expanduser() for p in places if not is_address(p)))
        self.mounts.read_only(*settings.named_files(workspace()))
        if job.stage == "prepare":
            self._pass(_PASSWORD)
            # It downloads again what has been deleted since.
            fetches = not is_complete(settings, job.downloads, json.loads(job.path("manifest").read_bytes()))
        else:
            fetches = job.stage == "download" and any(map(is_address, places))
        self.mounts.writable(job.downloads)
        if fetches:
            self._downloading()

    def _downloading(self) -> None:
        self.connect()
        self._pass(_PASSWORD, "NETRC")
        self.mounts.read_only(Path.home() / ".netrc")
        if os.environ.get(_SSH_KEY):
            self._pass(_SSH_KEY, "SSH_AUTH_SOCK")
            # ssh records a new host here, and refuses one whose key has changed.
            (folder := Path.home() / ".ssh").mkdir(mode=0o700, exist_ok=True)
            (folder / "known_hosts").open("a").close()
            self.mounts.writable(folder / "known_hosts")

    def _tracking(self) -> None:
        self._pass("MLFLOW_")
        address = urlsplit(os.environ.get("MLFLOW_TRACKING_URI", ""))
        if address.scheme == "sqlite":
            self.mounts.writable(Path(address.path[1:]).parent)
        elif address.scheme in ("", "file"):
            self.mounts.writable(Path(address.path))
        else:
            self.connect()

    def _pretrained_weights(self) -> None:
        self._pass("HF_", "XDG_CACHE_HOME")
        caches = Path(os.environ.get("XDG_CACHE_HOME", "~/.cache"))
        hub = Path(os.environ.get("HF_HOME", caches / "huggingface"))
        for folder in (hub.expanduser(), Path(os.environ.get("HF_HUB_CACHE", hub / "hub")).expanduser()):
            folder.mkdir(parents=True, exist_ok=True)
            self.mounts.writable(folder)
        if os.environ.get("HF_HUB_OFFLINE") != "1":
            self.connect()

    def _pass(self, *beginnings: str) -> None:
        """Those variables, and the file that one names: a key, a certificate or a socket."""
        for name, value in os.environ.items():
            if name.startswith(beginnings):
                self.variables.add(name)
                # pathlib's versions raise with the value in the message, and the value may be a secret.
                path = os.path.expanduser(value)  # noqa: PTH111
                if os.path.exists(path) and not Path(path).is_dir():  # noqa: PTH110
                    self.mounts.read_only(Path(path))


def _starts_pretrained(job: Job) -> bool:
    # A default recipe takes timm's names with or without the prefix. Its ResNets for images are timm's.
    if job.stage == "recipe":
        own = set(module_names("rnc.encoders")) - {"resnet18", "resnet50"}
        return job.settings["request"]["encoder"] not in (None, *own)
    encoder = job.settings.get("run", {}).get("task", {}).get("encoder", "")
    return encoder.startswith(TIMM) and "start" not in job.paths
