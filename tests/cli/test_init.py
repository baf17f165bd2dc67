import subprocess

import pytest

from rnc.cli.main import main


def git(folder, *words):
    return subprocess.check_output(["git", *words], cwd=folder, text=True)


@pytest.fixture(autouse=True)
def git_knows_no_user(monkeypatch, tmp_path):
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "no config"))


def test_the_workspace_is_committed_and_the_users_files_are_not(tmp_path, capsys):
    (folder := tmp_path / "my study").mkdir()
    (folder / "patients.csv").write_text("age\n1\n")
    main(["init", str(folder)])
    assert git(folder, "status", "--porcelain") == "?? patients.csv\n"
    assert {"dvc.yaml", ".dvc/config", "rnc/store.py", "stages/job.py"} < {*git(folder, "ls-files").split()}
    assert f"cd '{folder}'" in capsys.readouterr().out


def test_an_existing_repository_gets_the_files_and_no_commit(tmp_path):
    git(tmp_path, "init")
    main(["init", str(tmp_path)])
    assert "?? dvc.yaml" in git(tmp_path, "status", "--porcelain")
    assert git(tmp_path, "rev-list", "--all") == ""


def test_a_second_call_restores_a_file_but_replaces_none(tmp_path):
    main(["init", str(tmp_path)])
    (tmp_path / "dvc.yaml").unlink()
    main(["init", str(tmp_path)])
    assert git(tmp_path, "status", "--porcelain") == ""

    (tmp_path / "dvc.yaml").unlink()
    (tmp_path / "params.yaml").write_text("mine")
    with pytest.raises(SystemExit, match=r"has its own params\.yaml, so nothing was written"):
        main(["init", str(tmp_path)])
    assert (tmp_path / "params.yaml").read_text() == "mine"
    assert not (tmp_path / "dvc.yaml").exists()


def test_a_file_in_place_of_the_folder_gets_a_message(tmp_path):
    (tmp_path / "taken").write_text("mine")
    with pytest.raises(SystemExit, match=r"Could not write the workspace: .*taken"):
        main(["init", str(tmp_path / "taken")])


def test_without_git_nothing_is_written(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(SystemExit, match="apt-get install git"):
        main(["init", str(tmp_path / "new")])
    assert not (tmp_path / "new").exists()
