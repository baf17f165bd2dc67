"""Telling an address from a local path, and showing one without its secrets."""

import re
from urllib.parse import quote, urlsplit

_URL = re.compile(r"[a-zA-Z][a-zA-Z0-9+.-]+://")
# rsync's host:path and user@host:path. As in rsync, a colon after a slash belongs to a local path.
_REMOTE_SHELL = re.compile(r"[^/\\:]{2,}:")
# A password may hold a slash, but a port is no password.
_USER_AND_PASSWORD = r"(?<=://)[^/:\[]*:(?!\d+/).*@"
_CREDENTIALS = re.compile(rf"{_USER_AND_PASSWORD}|(?<=://)[^/]*@")
_PASSWORD = re.compile(rf"{_USER_AND_PASSWORD}|^[^/]*:[^/]*@")


def is_address(source: str) -> bool:
    return bool(_URL.match(source) or _REMOTE_SHELL.match(source))


def has_password(address: str) -> bool:
    return bool(_PASSWORD.search(address))


def shown(address: str) -> str:
    """The address for logs and manifests: no user, password or query, where tokens travel."""
    if not _URL.match(address):
        return address.rpartition("@")[2]
    return re.split(r"[?#]", _CREDENTIALS.sub("", address))[0]


def below(address: str, name: str) -> str:
    """The address of a file in the folder at `address`."""
    parts = urlsplit(address)
    return parts._replace(path=f"{parts.path.rstrip('/')}/{quote(name)}").geturl()
