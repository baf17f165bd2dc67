import csv

import pytest

from stages.container.mounts import MOST_MOUNTS, Mounts


@pytest.fixture
def mounts(tmp_path):
    (tmp_path / "project").mkdir()
    mounts = Mounts()
    mounts.writable(tmp_path / "project")
    return mounts


def made(*files):
    for file in files:
        file.parent.mkdir(parents=True, exist_ok=True)
        file.touch()
    return files


def beside_the_project(mounts, root):
    """{place in the container: (source, whether it is read-only)}, read as an engine reads the options."""
    found = {}
    for _, source, target, *flags in csv.reader(word.removeprefix("--mount=") for word in mounts.options()):
        found[target.removeprefix(f"target={root}/")] = (source.removeprefix(f"source={root}/"), bool(flags))
    assert found.pop("project") == ("project", False)
    return found


def test_a_few_files_are_mounted_without_their_neighbours(mounts, tmp_path):
    odd, _ = made(tmp_path / 'home/a, "b":c.jpg', tmp_path / "home/diary.txt")
    mounts.read_only(odd, tmp_path / "missing")
    assert beside_the_project(mounts, tmp_path) == {'home/a, "b":c.jpg': ('home/a, "b":c.jpg', True)}


def test_many_files_give_way_to_their_folders(mounts, tmp_path):
    files = made(*(tmp_path / f"scans/{n}/left.png" for n in range(MOST_MOUNTS + 1)), tmp_path / "one.png")
    mounts.read_only(*files)
    assert beside_the_project(mounts, tmp_path) == {"scans": ("scans", True), "one.png": ("one.png", True)}


def test_a_source_in_the_workspace_is_read_only_but_an_output_in_it_is_not(mounts, tmp_path):
    made(tmp_path / "project/data/smoke/old")
    mounts.read_only(tmp_path / "project/data")
    mounts.writable(tmp_path / "project/data/smoke/new/folder")
    assert beside_the_project(mounts, tmp_path) == {
        "project/data": ("project/data", True),
        "project/data/smoke": ("project/data/smoke", False),
    }


def test_a_link_that_the_container_sees_has_its_target_mounted(mounts, tmp_path):
    made(tmp_path / "disk/outputs/old", tmp_path / "disk/a.jpg", tmp_path / "frames/b.jpg")
    (tmp_path / "project/outputs").symlink_to("../disk/outputs")
    (tmp_path / "frames/a.jpg").symlink_to(tmp_path / "disk/a.jpg")
    (tmp_path / "frames/circle").symlink_to(tmp_path / "frames")
    (tmp_path / "frames/broken").symlink_to("broken")
    mounts.writable(tmp_path / "project/outputs")
    mounts.read_only(tmp_path / "project/../frames")
    assert beside_the_project(mounts, tmp_path) == {
        "disk/outputs": ("disk/outputs", False),
        "frames": ("frames", True),
        "disk/a.jpg": ("disk/a.jpg", True),
    }


def test_a_link_that_it_does_not_see_is_replaced_by_its_target(mounts, tmp_path):
    made(tmp_path / "disk/set/labels.csv", tmp_path / "disk/images/a.jpg")
    (tmp_path / "short").symlink_to(tmp_path / "disk/set")
    mounts.read_only(tmp_path / "short/labels.csv", tmp_path / "short/../images/a.jpg")
    assert beside_the_project(mounts, tmp_path) == {
        "short/labels.csv": ("disk/set/labels.csv", True),
        "images/a.jpg": ("disk/images/a.jpg", True),
    }
