import os
import time

import pytest

from rnc.checkpoints.folders import KEPT_DAYS, KEPT_PER_TITLE, job_folder
from rnc.tracking.tracker import Unrecorded
from rnc.training.health import TrainingFailed
from stages._training import resumable
from stages.job import Job
from tests.stores import signal_store


def leave(home, tau, days_ago=0, title="job"):
    with job_folder(home, title, {"settings": tau}) as folder:
        pass
    os.utime(folder, (then := time.time() - days_ago * 24 * 3600, then))
    return folder


def test_an_equal_job_takes_the_folder_unless_it_is_in_use(tmp_path):
    left = leave(tmp_path, 1)
    with job_folder(tmp_path, "job", {"settings": 1}) as taken:
        assert taken == left != leave(tmp_path, 1)


def test_only_a_jobs_newest_folders_are_kept_but_resuming_removes_none(tmp_path):
    other = leave(tmp_path, 1, days_ago=25, title="other")
    left = [leave(tmp_path, tau, days_ago=20 - tau) for tau in range(KEPT_PER_TITLE + 4)]
    assert set(tmp_path.iterdir()) == {other, *left[3:]}
    assert leave(tmp_path, 3) == left[3]
    assert set(tmp_path.iterdir()) == {other, *left[3:]}


def test_an_old_folder_is_removed_unless_it_is_in_use(tmp_path):
    with job_folder(tmp_path, "slow", {}) as slow:
        old = leave(tmp_path, 1, days_ago=KEPT_DAYS + 1)
        os.utime(slow, (0, 0))
        leave(tmp_path, 2)
        assert slow.exists() and not old.exists()


@pytest.mark.parametrize("change", ["settings", "code", "data", None])
def test_a_stage_starts_afresh_after_a_change_and_says_why(change, tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("DVC_ROOT", str(tmp_path))
    source, folders = tmp_path / "method.py", []
    for changed in (None, change):
        source.write_text(str(changed == "code"))
        store = signal_store(tmp_path / "store.h5", n=10, seed=int(changed == "data"))
        job = Job("train", "test", "toy", {"tau": changed == "settings"}, {}, {str(source): "as planned"})
        with pytest.raises(KeyboardInterrupt), resumable(job, Unrecorded(), store, "toy", {}) as given:
            folders.append(given["checkpoints"])
            raise KeyboardInterrupt
    assert (folders[0] == folders[1]) == (change is None)
    assert capsys.readouterr().out.partition("which differs in: ")[2].strip() == (change or "")


def test_a_run_that_diverged_leaves_no_checkpoints(tmp_path, monkeypatch):
    monkeypatch.setenv("DVC_ROOT", str(tmp_path))
    job, store = Job("train", "test", "toy", {}, {}, {}), signal_store(tmp_path / "store.h5", n=10)
    with pytest.raises(TrainingFailed), resumable(job, Unrecorded(), store, "toy", {}):
        raise TrainingFailed
    assert not list(job.checkpoints.iterdir())
