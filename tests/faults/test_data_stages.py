import json
import random
import shutil
import signal
import sys
from dataclasses import asdict

import pytest

from rnc.datasets.mpiifacegaze import miniature as faces
from rnc.datasets.skyfinder import miniature as skies
from rnc.download.rsync import sync
from stages.job import Job, write_json
from tests.distributed.loopback import environment
from tests.download.local_ssh import install_ssh
from tests.download.loopback import serve_folder
from tests.faults.processes import MARKS, Running, fill_disk, finished, leftovers, paused, wait_for
from tests.faults.toy import COMMAND

pytestmark = MARKS

FULL = None


def write_job(folder, stage, settings, **paths):
    write_json(folder / "job.json", asdict(Job(stage, "test", "toy", settings, paths, {})))


def harm(running, fault):
    if fault is FULL:
        fill_disk(running.stage)
    else:
        running.stage.send_signal(fault)


def assert_stopped(running, fault):
    assert running.finish() == (1 if fault is FULL else -fault), running.output
    if fault is FULL:
        assert "File too large" in running.output and "Traceback" not in running.output


@pytest.mark.parametrize("fault", [signal.SIGKILL, signal.SIGTERM, FULL])
def test_a_download_goes_on_from_its_last_byte(fault, server, tmp_path):
    (source := tmp_path / "source").mkdir()
    skies.generate(source, 150, seed=0)
    serve_folder(server, source)
    table = f"{server.address}/{next(source.glob('*.csv')).name}"
    options = {"source": server.address, "table": table, "cameras": [1093]}
    write_job(
        tmp_path, "download", {"dataset": "skyfinder", "generated": False, "options": options}, out="out"
    )
    # The dropped connection puts the tripwire at a known byte.
    server.faults = ["drop"]
    with paused(COMMAND, tmp_path, environment(), event="open", pattern=r"zip\.partial", count=2) as running:
        harm(running, fault)
    assert_stopped(running, fault)
    assert not (tmp_path / "out").exists() and not list(tmp_path.glob("data/**/1093.zip"))

    server.requests.clear()
    finished(COMMAND, tmp_path, environment())
    assert server.requests[0][1]["Range"] == f"bytes={server.drop_after}-"
    assert next(tmp_path.glob("data/**/1093.zip")).read_bytes() == (source / "1093.zip").read_bytes()
    assert [file["name"] for file in json.loads((tmp_path / "out").read_text())["source"]["files"]] == [
        "1093.zip"
    ]
    assert not leftovers(tmp_path)


@pytest.mark.skipif(not shutil.which("rsync"), reason="needs rsync")
def test_a_killed_rsync_leaves_no_draft_behind(tmp_path, monkeypatch):
    (source := tmp_path / "source").mkdir()
    (source / "a.edf").write_bytes(data := random.Random(0).randbytes(2_000_000))
    # The first connection goes silent within the file.
    stall = 'sh -c "$*" | { dd bs=1 count=200000; sleep 600; }'
    install_ssh(tmp_path, monkeypatch, f'mkdir "{tmp_path}/once" 2>/dev/null && {stall}')
    address, downloads = f"host.invalid:{source}", tmp_path / "downloads"
    program = f"from rnc.download.rsync import Path, sync; sync({address!r}, Path('downloads/copy'))"
    running = Running([sys.executable, "-c", program], tmp_path, environment())
    try:
        wait_for(lambda: list(downloads.rglob("*a.edf*")))
    finally:
        running.signal_group(signal.SIGKILL)
        running.finish()
    assert not (downloads / "copy/a.edf").exists()
    sync(address, downloads / "copy")
    assert [file.read_bytes() for file in downloads.rglob("*a.edf*")] == [data]


def write_prepare_job(folder, source):
    settings = {"dataset": "mpiifacegaze", "generated": True, "options": {"source": str(source)}}
    write_job(folder, "prepare", settings, source=str(source), out="store.h5", card="card")


@pytest.fixture(scope="module")
def prepared(tmp_path_factory):
    folder = tmp_path_factory.mktemp("unbroken")
    (folder / "source").mkdir()
    faces.generate(folder / "source", 60, seed=0)
    write_prepare_job(folder, folder / "source")
    finished(COMMAND, folder, environment())
    return folder


@pytest.mark.parametrize("fault", [signal.SIGKILL, signal.SIGTERM, FULL])
def test_a_stopped_prepare_leaves_no_store_and_no_worker(fault, prepared, tmp_path):
    write_prepare_job(tmp_path, prepared / "source")
    # At the first samples from the pool, or on a machine with one core at the card.
    tripwire = {"event": "pickle.find_class|open", "pattern": r"'Sample'|partial/card/"}
    with paused(COMMAND, tmp_path, environment(), **tripwire) as running:
        harm(running, fault)
    assert_stopped(running, fault)
    assert not (tmp_path / "store.h5").exists() and not (tmp_path / "card").exists()
    finished(COMMAND, tmp_path, environment())
    assert (tmp_path / "store.h5").read_bytes() == (prepared / "store.h5").read_bytes()
    assert not leftovers(tmp_path)
