"""The data stages on sources that a user names. The files are generated."""

import functools
import http.server
import threading

import pytest

from rnc.datasets.skyfinder.miniature import generate
from rnc.store import Store
from tests.pipeline.workspace import Workspace, stages_run

pytestmark = pytest.mark.slow

STORE = "data/sample/skyfinder/store.h5"


@pytest.fixture
def source(tmp_path):
    (folder := tmp_path / "my frames").mkdir()
    generate(folder, 150, seed=0)
    return folder


@pytest.fixture
def workspace(tmp_path):
    (tmp_path / "project").mkdir()
    return Workspace(tmp_path / "project")


def test_a_local_source_is_not_copied_and_a_change_in_it_is_noticed(workspace, source):
    workspace.make("profile", "PROFILE=sample", "SET=datasets.skyfinder.source='../my frames'")
    workspace.run("dvc", "repro", "prepare")
    assert not (workspace.path / "data/downloads").exists()
    assert stages_run(workspace.run("dvc", "repro", "prepare")) == {"survey@sample-skyfinder"}
    before = len(Store(workspace.path / STORE))
    table = next(source.glob("*.csv"))
    table.write_bytes(b"".join(table.read_bytes().splitlines(keepends=True)[:-10]))
    workspace.run("dvc", "repro", "prepare")
    assert len(Store(workspace.path / STORE)) < before


def test_an_address_is_downloaded_and_pushed_only_when_asked(workspace, source, tmp_path):
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=source)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        address = f"http://127.0.0.1:{server.server_port}/"
        table = address + next(source.glob("*.csv")).name
        places = f"datasets.skyfinder.source={address} datasets.skyfinder.table={table}"
        workspace.run("dvc", "remote", "add", "--default", "folder", str(tmp_path / "remote"))
        for push in (False, True):
            workspace.make("profile", "PROFILE=sample", f"SET={places} datasets.skyfinder.push={push}")
            workspace.run("dvc", "repro", "prepare" if push else "prepare_private")
            workspace.run("dvc", "push", "--run-cache")
            pushed = [file.read_bytes() for file in (tmp_path / "remote").rglob("*") if file.is_file()]
            assert ((workspace.path / STORE).read_bytes() in pushed) == push
            assert not any(content.startswith(b"PK") for content in pushed)
        server.shutdown()
