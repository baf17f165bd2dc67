"""What each stage is given. No engine is needed."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from stages.container.access import Access
from stages.job import Job

ROOT = Path(__file__).parents[2]
ADDRESS = "https://example.invalid/frames/"


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    for name in ("project", "home"):
        (tmp_path / name).mkdir()
    monkeypatch.chdir(tmp_path / "project")
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    for name in ("DVC_ROOT", "TMPDIR", "HF_HOME", "HF_HUB_CACHE", "HF_HUB_OFFLINE", "XDG_CACHE_HOME"):
        monkeypatch.delenv(name, raising=False)
    return tmp_path / "project"


def data_job(stage, dataset="skyfinder", generated=False, **options):
    settings = {"dataset": dataset, "generated": generated, "options": options}
    return Job(stage, "sample", "", settings, {"manifest": "manifest.json", "out": "data/out"}, {})


def training_job(encoder="small_cnn", **paths):
    return Job("train", "sample", "", {"run": {"task": {"encoder": encoder}}}, paths, {})


def test_only_the_download_of_an_address_gets_the_network(project):
    (project / "manifest.json").write_text("{}")
    stages = ("survey", "download", "prepare")
    assert [stage for stage in stages if Access(data_job(stage, source=ADDRESS)).network] == ["download"]
    assert not Access(data_job("download", source="frames", table="weather.csv")).network
    assert not Access(data_job("download", generated=True)).network
    assert not Access(training_job()).network
    assert not Access(None).network


def test_prepare_gets_the_network_when_a_download_has_been_deleted(project):
    (project / "manifest.json").write_text(json.dumps({"source": {"files": [{"name": "1093.zip"}]}}))
    assert Access(data_job("prepare", source=ADDRESS)).network


def test_pretrained_weights_need_the_network_and_their_cache(tmp_path, monkeypatch):
    access = Access(training_job("timm/resnet18"))
    assert access.network
    assert access.mounts.can_write(tmp_path / "home/.cache/huggingface/hub")
    assert not Access(training_job("timm/resnet18", start="model")).network
    fetched = ["resnet18", "vit_tiny_patch16_224"]
    for encoder in (None, "small_cnn", "fine_cnn", "resnet1d", "table_mlp", *fetched):
        job = Job("recipe", "own", "", {"request": {"encoder": encoder}}, {}, {})
        assert Access(job).network == (encoder in fetched), encoder
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    assert not Access(training_job("timm/resnet18")).network


def test_an_mlflow_server_needs_the_network_and_a_database_its_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", ADDRESS)
    assert Access(training_job()).network
    assert not Access(data_job("survey", source="frames")).network
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"sqlite:///{tmp_path}/home/runs.db")
    assert not (access := Access(training_job())).network
    assert access.mounts.can_write(tmp_path / "home/runs.db")


def test_secrets_reach_only_the_stages_that_use_them(project, monkeypatch):
    (project / "manifest.json").write_text("{}")
    secrets = {"RNC_AGEDB_PASSWORD", "MLFLOW_TRACKING_TOKEN", "AWS_SECRET_ACCESS_KEY", "CI_JOB_TOKEN"}
    for name in secrets:
        monkeypatch.setenv(name, "secret")
    assert Access(data_job("prepare", "agedb", source="a.zip")).variables & secrets == {"RNC_AGEDB_PASSWORD"}
    assert Access(training_job()).variables & secrets == {"MLFLOW_TRACKING_TOKEN"}
    assert Access(None).variables & secrets == set()


def test_only_data_stages_see_a_source_and_none_can_write_it(tmp_path):
    (tmp_path / "frames").mkdir()
    mounts = Access(data_job("survey", source="../frames")).mounts
    assert mounts.shows(tmp_path / "frames")
    assert not mounts.can_write(tmp_path / "frames")
    assert not Access(training_job()).mounts.shows(tmp_path / "frames")


@pytest.mark.parametrize(
    ("engine", "message"),
    [
        ("podman", "sudo apt-get install podman"),
        ("docker", "install docker.io"),
        ("dokcer", "docker or podman"),
    ],
)
def test_a_missing_engine_gets_the_command_that_fixes_it(engine, message, tmp_path):
    variables = {"RNC_ENGINE": engine, "PATH": str(tmp_path), "PYTHONPATH": str(ROOT)}
    done = subprocess.run(
        [sys.executable, "-m", "stages", "plan"], env=variables, capture_output=True, text=True
    )
    assert done.returncode == 1
    assert message in done.stderr
    assert "Traceback" not in done.stderr
