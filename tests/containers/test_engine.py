"""With a real engine and image. `make test-containers` builds that image and runs these."""

import json
import os
import signal
import sqlite3
import subprocess
import sys
import threading
import time
from contextlib import closing
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from PIL import Image

from rnc.datasets.skyfinder.miniature import generate
from rnc.store import Store
from stages.container.engine import Engine
from tests.pipeline.compare import differences
from tests.pipeline.workspace import Workspace, stages_run

pytestmark = pytest.mark.skipif(
    not os.environ.get("RNC_TEST_CONTAINERS"), reason="needs a container engine: run `make test-containers`"
)

SLICE = "run.datasets=[skyfinder] run.studies=[heads] run.setups.skyfinder.studies.heads=[l1]"
PRETRAIN = "pretrain@smoke-skyfinder-rnc-seed0"
# Added to a stage's code, it reports what that stage can do.
PROBE = """
import json, os, pathlib, socket

pathlib.Path("probe.json").write_text(json.dumps({{
    "interfaces": [name for _, name in socket.if_nameindex()],
    "shared_memory": os.statvfs("/dev/shm").f_blocks,
    "paths": [[os.access(path, os.R_OK), os.access(path, os.W_OK)] for path in {paths!r}],
}}))
"""


def contained(path):
    workspace = Workspace(path)
    workspace.environment["RNC_ENGINE"] = Engine.chosen().name
    return workspace


def probe(workspace, *paths):
    with (workspace.path / "stages/prepare.py").open("a") as code:
        code.write(PROBE.format(paths=list(map(str, paths))))


def origins(workspace):
    return [json.loads(file.read_text()) for file in workspace.path.glob("outputs/smoke/origins/*.json")]


def statuses(workspace):
    return [run.info.status for run in workspace.mlflow_runs()[1]]


def test_the_smoke_profile_gives_the_native_runs_bytes(tmp_path):
    inside, native = contained(tmp_path / "inside"), Workspace(tmp_path / "native")
    native.environment.pop("RNC_ENGINE", None)
    with subprocess.Popen(["dvc", "repro", "--quiet"], cwd=native.path, env=native.environment) as beside:
        inside.run("dvc", "repro")
    assert beside.returncode == 0
    assert differences(inside.path, native.path)[0] == []
    assert {origin["machine"]["image"] is None for origin in origins(inside)} == {False}
    assert {origin["machine"]["image"] for origin in origins(native)} == {None}
    assert set(statuses(inside)) == {"FINISHED"}
    assert {file.lstat().st_uid for file in inside.path.rglob("*")} == {os.getuid()}
    assert stages_run(inside.run("dvc", "repro", RNC_ENGINE="")) == set()


def test_a_local_source_is_read_only_and_its_stages_have_no_network(tmp_path):
    workspace, source = contained(tmp_path / "project"), tmp_path / 'my "frames", 2:1'
    source.mkdir()
    generate(source, 150, seed=0)
    (tmp_path / "unrelated").touch()
    probe(workspace, source, tmp_path / "unrelated")
    workspace.make("profile", "PROFILE=sample", f"SET=datasets.skyfinder.source='../{source.name}'")
    workspace.run("dvc", "repro", "prepare")
    assert (workspace.path / "data/sample/skyfinder/store.h5").exists()
    assert workspace.json("probe.json") == {
        "interfaces": ["lo"],
        "shared_memory": os.statvfs("/dev/shm").f_blocks,
        "paths": [[True, False], [False, False]],
    }


def test_a_download_reaches_the_network(tmp_path):
    workspace, source = contained(tmp_path / "project"), tmp_path / "served"
    source.mkdir()
    generate(source, 150, seed=0)
    table = next(source.glob("*.csv"))
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=source)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        address = f"http://127.0.0.1:{server.server_port}/"
        places = f"datasets.skyfinder.source={address} datasets.skyfinder.table={address}{table.name}"
        workspace.make("profile", "PROFILE=sample", f"SET={places}")
        workspace.run("dvc", "repro", "download")
        server.shutdown()
    assert next(workspace.path.glob(f"data/downloads/**/{table.name}")).read_bytes() == table.read_bytes()


@pytest.mark.parametrize("count", [20, 100], ids=["file by file", "by their folder"])
def test_the_files_that_a_csv_names_are_read_only_wherever_they_lie(count, tmp_path):
    workspace, photos = contained(tmp_path / "project"), tmp_path / "another disk" / "Photos"
    photos.mkdir(parents=True)
    for n in range(count):
        Image.new("L", (8, 8), n).save(photos / f"{n}.png")
    (tmp_path / "unrelated").touch()
    rows = "".join(f"..\\another disk\\photos\\{n}.PNG,{n}\n" for n in range(count))
    (table := workspace.path / "photos.csv").write_text("file,level\n" + rows)
    probe(workspace, table, photos / "0.png", tmp_path / "unrelated")
    block = "{source: photos.csv, target: level, input: file}"
    workspace.make("profile", "PROFILE=own", f"SET=datasets.photos='{block}' run.studies=[corruption]")
    workspace.run("dvc", "repro", "prepare_private")
    assert len(Store(workspace.path / "data/own/photos/store.h5")) == count
    assert workspace.json("probe.json")["paths"] == [[True, False], [True, False], [False, False]]


def test_an_experiment_in_a_copy_trains_under_torchrun(tmp_path):
    workspace = contained(tmp_path)
    workspace.make("profile", f"SET={SLICE} run.recipe.epochs=2")
    workspace.commit()
    launcher = "torchrun --standalone --nproc-per-node 2"
    workspace.run(
        "dvc", "exp", "run", "--temp", "--name=cold", "-S", "loss.tau=1.0", PRETRAIN, RNC_LAUNCHER=launcher
    )
    [run] = workspace.mlflow_runs()[1]
    assert (run.info.status, run.data.params["objective.tau"]) == ("FINISHED", "1.0")
    assert (run.data.tags["dvc.experiment"], run.data.tags["workers"]) == ("cold", "2")


def test_ctrl_c_or_a_killed_host_ends_the_container_and_closes_the_run(tmp_path):
    workspace, engine = contained(tmp_path), Engine.chosen()
    workspace.make("profile", f"SET={SLICE} run.recipe.epochs=100000")
    for number in (signal.SIGINT, signal.SIGKILL):
        with subprocess.Popen(
            ["dvc", "repro", PRETRAIN], cwd=tmp_path, env=workspace.environment, start_new_session=True
        ) as dvc:
            try:
                while not (is_training(workspace) or dvc.poll()):
                    time.sleep(1)
                [container] = [
                    name for name in running(engine) if str(tmp_path) in engine.ask("inspect", name)
                ]
            finally:
                os.killpg(dvc.pid, number)
        assert dvc.returncode
        deadline = time.monotonic() + 120
        while container in running(engine):
            assert time.monotonic() < deadline
            time.sleep(1)
        assert statuses(workspace) == ["KILLED"]


def running(engine):
    return engine.ask("ps", "--all", "--quiet", "--filter=label=rank-n-contrast").split()


def is_training(workspace):
    """Without MLflow's client, which would compete with the stage to create the tables."""
    try:
        with closing(sqlite3.connect(f"file:{workspace.path}/mlflow.db?mode=ro", uri=True)) as database:
            # Past its first epoch: Ctrl-C inside Numba's compiler ends a stage as FAILED.
            query = "select distinct status from runs join metrics using (run_uuid)"
            return database.execute(query).fetchall() == [("RUNNING",)]
    except sqlite3.OperationalError:
        return False


def test_an_outdated_image_gets_the_command_that_rebuilds_it(tmp_path):
    workspace = contained(tmp_path)
    with (tmp_path / "requirements.txt").open("a") as pins:
        pins.write("another==1\n")
    output = workspace.run(sys.executable, "-m", "stages", "plan", status=1)
    assert f"Build it with `make image RNC_ENGINE={Engine.chosen().name} RNC_IMAGE=" in output
