"""A web server on the loopback interface that misbehaves on request."""

import hashlib
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from rnc.download import http

PAGE = b"\n<!DOCTYPE html><html><body>Please sign in</body></html>"


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        server = self.server
        server.requests.append((self.path, self.headers))
        faults = server.faults.pop(0) if server.faults else server.always
        body = server.files.get(self.path.partition("?")[0])
        if isinstance(faults, int) or body is None:
            return self.answer(faults or 404, PAGE, {})
        if "page" in faults:
            return self.answer(200, PAGE, {})
        etag = f'"{hashlib.md5(body).hexdigest()}"'
        body = body[:-1] + bytes([body[-1] ^ 1]) if "wrong" in faults else body
        if "no range" in faults or "Range" not in self.headers or self.headers.get("If-Range", etag) != etag:
            return self.answer(200, body, {"ETag": etag}, faults)
        start = int(self.headers["Range"].removeprefix("bytes=").rstrip("-")) - 7 * ("other range" in faults)
        if start >= len(body):
            return self.answer(416, b"", {"Content-Range": f"bytes */{len(body)}"})
        extent = f"bytes {start}-{len(body) - 1}/{len(body)}"
        return self.answer(206, body[start:], {"ETag": etag, "Content-Range": extent}, faults)

    def answer(self, status, body, headers, faults=""):
        self.send_response(status)
        for name, value in (
            headers | ({} if "no length" in faults else {"Content-Length": len(body)})
        ).items():
            self.send_header(name, value)
        self.end_headers()
        self.server.sent += self.wfile.write(body[: self.server.drop_after] if "drop" in faults else body)

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch):
    """Serves `files` at `address`. Each request takes the next of `faults`, or else `always`."""
    monkeypatch.setattr(http, "PAUSES", (0, 0))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.address = f"http://127.0.0.1:{server.server_port}"
        server.files, server.faults, server.always, server.requests = {}, [], "", []
        server.sent, server.drop_after = 0, 10_000
        threading.Thread(target=server.serve_forever, args=(0.005,), daemon=True).start()
        yield server
        server.shutdown()


def serve_folder(server, folder):
    server.files.update({f"/{path.name}": path.read_bytes() for path in folder.iterdir()})
