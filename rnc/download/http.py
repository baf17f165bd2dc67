"""HTTP downloads that resume, retry, and never leave a wrong file under the right name."""

import hashlib
import re
import tarfile
import time
import zipfile
from pathlib import Path

import requests
import urllib3
from filelock import FileLock
from tqdm import tqdm

from rnc.download.addresses import shown
from rnc.errors import UserError

# Seconds to wait after each failure in a row. An attempt that gets further starts the list again.
PAUSES = (1.0, 2.0, 4.0, 8.0, 16.0)
_TIMEOUT = (15, 60)
_PASSING_STATUSES = {408, 425, 429, 500, 502, 503, 504}
_LONGEST_RETRY_AFTER = 120
_WEB_PAGE = re.compile(rb"(\xef\xbb\xbf)?\s*<(!doctype|!--|\?xml|html|head|body|script|meta|title|h1)", re.I)


class _Interrupted(Exception):
    """A failure that another attempt may cure."""

    def __init__(self, cause: str, wait: float = 0) -> None:
        super().__init__(cause)
        self.wait = wait


def fetch(url: str, path: Path, *, checksum: str | None = None) -> None:
    """Download `url` to `path`, unless that is already whole. Raises UserError when it cannot.

    `checksum` is "md5:...", another of hashlib's names, "git:..." for a Git blob id, or "size:..."
    in bytes where no more is known.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.partial")
    # Experiments that run side by side share their downloads.
    with FileLock(partial.with_suffix(".lock")):
        if path.exists() and not _fault(path, path.suffix, checksum):
            return
        # The second round is for bytes that were spoilt on the way, or left by an earlier run.
        for _ in range(2):
            _transfer_with_retries(url, partial, path.name)
            if not (fault := _fault(partial, path.suffix, checksum)):
                partial.replace(path)
                _version_file(partial).unlink(missing_ok=True)
                return
            partial.unlink()
    raise _failure(url, f"what arrived {fault}")


def digest(path: Path, algorithm: str) -> str:
    """A file's checksum in the form that `fetch` takes."""
    if algorithm == "size":
        return f"size:{path.stat().st_size}"
    name, prefix = ("sha1", b"blob %d\0" % path.stat().st_size) if algorithm == "git" else (algorithm, b"")
    state = hashlib.new(name, prefix, usedforsecurity=False)
    with path.open("rb") as file:
        return f"{algorithm}:{hashlib.file_digest(file, lambda: state).hexdigest()}"


def _transfer_with_retries(url: str, partial: Path, name: str) -> None:
    pauses, furthest = iter(PAUSES), _size(partial)
    while True:
        try:
            return _transfer(url, partial, name)
        except _Interrupted as interruption:
            if _size(partial) > furthest:
                pauses, furthest = iter(PAUSES), _size(partial)
            if (pause := next(pauses, None)) is None:
                raise _failure(url, f"{interruption}, {len(PAUSES) + 1} times in a row") from None
            tqdm.write(f"{name}: {interruption}; trying again")
            time.sleep(max(pause, interruption.wait))


def _transfer(url: str, partial: Path, name: str) -> None:
    # Compression in transit would make the offsets mean something else.
    headers, have, version = {"Accept-Encoding": "identity"}, _size(partial), _version_file(partial)
    if have:
        headers["Range"] = f"bytes={have}-"
        if version.exists() and (validator := version.read_text()):
            headers["If-Range"] = validator
    # The libraries' messages quote the address, so only the kind of failure is passed on.
    try:
        with requests.get(url, headers=headers, stream=True, timeout=_TIMEOUT) as response:
            if response.status_code == 416 and response.headers.get("Content-Range") == f"bytes */{have}":
                return  # An earlier run had all of it, and was stopped while checking it.
            start, total = _extent(url, response, partial)
            if not start:
                etag = response.headers.get("ETag", "")
                strong = "" if etag.startswith("W/") else etag
                version.write_text(strong or response.headers.get("Last-Modified", ""))
            with (
                partial.open("ab" if start else "wb") as file,
                tqdm(desc=name, initial=start, total=total, unit="B", unit_scale=True, delay=1) as progress,
            ):
                while piece := response.raw.read1(1 << 20, decode_content=True):
                    progress.update(file.write(piece))
    except requests.exceptions.SSLError:
        raise _failure(url, "no secure connection could be made (is the certificate valid?)") from None
    except (requests.ConnectionError, requests.Timeout, urllib3.exceptions.HTTPError) as error:
        raise _Interrupted(f"the connection failed ({type(error).__name__})") from None
    except requests.RequestException as error:
        raise _failure(url, f"it is not a working HTTP address ({type(error).__name__})") from None
    except OSError as error:
        raise UserError(f"Could not write to {partial.parent}: {error.strerror}.") from None
    if total and _size(partial) < total:
        raise _Interrupted("the transfer ended early")


def _extent(url: str, response: requests.Response, partial: Path) -> tuple[int, int | None]:
    """Where in the file the response's body starts, and the file's size if the server tells it."""
    status, headers = response.status_code, response.headers
    if status in _PASSING_STATUSES:
        wait = int(after) if (after := headers.get("Retry-After", "")).isdigit() else 0
        raise _Interrupted(f"the server answered {status}", min(wait, _LONGEST_RETRY_AFTER))
    if status == 200:
        length = headers.get("Content-Length", "")
        return 0, int(length) if length.isdigit() and "Content-Encoding" not in headers else None
    if status not in (206, 416):
        raise _failure(url, f"the server answered {status} {response.reason}")
    extent = re.fullmatch(r"bytes (\d+)-\d+/(\d+|\*)", headers.get("Content-Range", ""))
    if not extent or int(extent[1]) not in (0, _size(partial)):
        partial.unlink(missing_ok=True)
        raise _Interrupted("the server could not resume")
    return int(extent[1]), None if extent[2] == "*" else int(extent[2])


def _fault(path: Path, suffix: str, checksum: str | None) -> str | None:
    with path.open("rb") as file:
        start = file.read(512)
    if not start:
        return "is empty"
    if _WEB_PAGE.match(start):
        return "is a web page, not the file"
    if suffix == ".zip" and not zipfile.is_zipfile(path):
        return "is not a whole zip"
    if suffix == ".tar" and (path.stat().st_size % tarfile.BLOCKSIZE or not tarfile.is_tarfile(path)):
        return "is not a whole tar"
    if checksum and (actual := digest(path, checksum.partition(":")[0])) != checksum.lower():
        return f"has the checksum {actual}, not {checksum}"
    return None


def _failure(url: str, cause: str) -> UserError:
    return UserError(
        f"Could not download {shown(url)}: {cause}. Try again later, "
        "or change the dataset's setting to another address or to a local copy."
    )


def _version_file(partial: Path) -> Path:
    """Holds the ETag or date of the unfinished file, so that two versions are never joined."""
    return partial.with_suffix(".version")


def _size(path: Path) -> int:
    return path.stat().st_size if path.exists() else 0
