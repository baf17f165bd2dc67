"""Files run no code, and the network is used only to fetch what was asked for."""

import os
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
import torch

from rnc.checkpoints.checkpoint import Checkpoint
from rnc.distributed.workers import ALONE
from rnc.errors import UserError
from rnc.model import WEIGHTS, Model
from rnc.training.encoder import assemble
from tests.distributed.loopback import environment
from tests.faults.processes import finished
from tests.stores import signal_store
from tests.training.runs import QUIET, run


class MakesFolder:
    def __init__(self, path):
        self.path = str(path)

    def __reduce__(self):
        return os.mkdir, (self.path,)


def test_a_pickle_in_place_of_weights_or_a_checkpoint_is_not_run(tmp_path):
    store, sign = signal_store(tmp_path / "store.h5", n=10), tmp_path / "unpickled"
    assemble(run(name="rnc"), store, None, QUIET["device"])[0].model.save(tmp_path / "model")
    torch.save(MakesFolder(sign), tmp_path / "model" / WEIGHTS)
    with pytest.raises(UserError, match="not a readable model"):
        Model.load(tmp_path / "model")

    checkpoint = Checkpoint(tmp_path, "identity", ALONE, QUIET["device"])
    checkpoint.save(1, {}, {})
    torch.save(MakesFolder(sign), next(tmp_path.glob("*.safetensors")))
    assert checkpoint.load() is None
    assert not sign.exists()


def test_the_watch_on_the_network_notes_and_refuses_an_attempt(server, tmp_path):
    program = f"import urllib.request; urllib.request.urlopen({server.address!r})"
    watched = environment(ATTEMPTS=str(tmp_path / "attempts"))
    finished([sys.executable, "-c", program], tmp_path, watched, status=1)
    assert "attempt: socket.getaddrinfo" in (tmp_path / "attempts").read_text() and not server.requests


@pytest.mark.slow
def test_a_hub_is_asked_for_the_weights_and_told_nothing_else(tmp_path):
    requests = []

    class EmptyHub(BaseHTTPRequestHandler):
        def do_GET(self):
            requests.append((self.path, self.headers["User-Agent"]))
            self.send_error(404)

        do_HEAD = do_GET

    program = "from rnc.encoders._timm import TimmNetwork; TimmNetwork('test_resnet').prepare(None)"
    with ThreadingHTTPServer(("127.0.0.1", 0), EmptyHub) as hub:
        threading.Thread(target=hub.serve_forever, daemon=True).start()
        variables = {
            "PYTHONPATH": environment()["PYTHONPATH"],
            "HOME": str(tmp_path),
            "HF_ENDPOINT": f"http://127.0.0.1:{hub.server_port}",
            "OWN_PORT": str(hub.server_port),
            "ATTEMPTS": str(tmp_path / "attempts"),
        }
        output = finished([sys.executable, "-c", program], tmp_path, variables, status=1)
        hub.shutdown()
    assert "could not be fetched" in output and "attempt:" not in (tmp_path / "attempts").read_text()
    assert requests
    assert all(path.startswith("/timm/test_resnet") and "torch/" not in agent for path, agent in requests)
