import hashlib
import json
import os
import shutil
import subprocess
import sys

import pytest

from rnc.datasets.skyfinder.miniature import generate
from rnc.datasets.skyfinder.settings import Settings
from rnc.download.sources import listing, obtain, open_miniature, open_reading, restore, survey
from rnc.errors import UserError
from tests.download.loopback import serve_folder

TABLE = "complete_table_with_mcr.csv"


@pytest.fixture
def root(tmp_path):
    generate(tmp_path / "sky", 30, 0)
    return tmp_path


@pytest.fixture
def settings(server):
    return lambda **given: Settings(
        **{"source": "sky", "table": f"{server.address}/{TABLE}", "cameras": [1093]} | given
    )


def labels(settings, root):
    return [job.details.label for job in open_reading("skyfinder", settings, root, root / "downloads").jobs]


def test_a_local_source_with_its_table_is_only_read(server, settings, root):
    before = listing(root)
    manifest = obtain("skyfinder", settings(), root, root / "downloads")
    assert len(labels(settings(), root)) == 10
    assert manifest == {"source": "local", "table": "in the source"}
    assert (listing(root), server.requests) == (before, [])


def test_only_the_table_that_a_local_source_lacks_is_fetched(server, settings, root):
    expected = labels(settings(), root)
    serve_folder(server, root / "sky")
    (root / "sky" / TABLE).unlink()
    with pytest.raises(UserError, match="Run the download stage"):
        labels(settings(), root)
    obtain("skyfinder", settings(), root, root / "downloads")
    assert [path for path, _ in server.requests] == [f"/{TABLE}"]
    assert labels(settings(), root) == expected


def test_a_table_given_by_path_is_used_except_for_a_miniature(settings, root):
    expected = labels(settings(), root)
    name = open_miniature("skyfinder", settings(), root / "sky").jobs[0].id.partition("/")[2]
    (root / "mine.csv").write_text(f"Filename,CamId,TempM\n{name},1093,77\n")
    assert labels(settings(table="mine.csv"), root) == [77]
    miniature = open_miniature("skyfinder", settings(table="mine.csv", source="absent"), root / "sky")
    assert [job.details.label for job in miniature.jobs] == expected


def test_the_manifest_describes_the_files_and_holds_no_secret_or_path(server, settings, root, capsys):
    serve_folder(server, root / "sky")
    remote = settings(source=f"{server.address}/?token=sesame")
    manifest = obtain("skyfinder", remote, root, root / "downloads")
    data = server.files["/1093.zip"]
    checksum = f"sha256:{hashlib.sha256(data).hexdigest()}"
    assert manifest["source"]["files"] == [{"name": "1093.zip", "size": len(data), "checksum": checksum}]
    said = json.dumps(manifest) + "".join(capsys.readouterr())
    assert "sesame" not in said and str(root) not in said
    assert obtain("skyfinder", remote, root, root / "downloads") == manifest
    assert len(server.requests) == 2


@pytest.mark.parametrize("lost", ["1093.zip", TABLE])
def test_only_what_a_manifest_lists_and_the_disk_lacks_is_fetched_again(server, settings, root, lost):
    serve_folder(server, root / "sky")
    remote, downloads = settings(source=server.address), root / "downloads"
    manifest = obtain("skyfinder", remote, root, downloads)
    before = labels(remote, root)
    next(downloads.rglob(lost)).unlink()
    restore("skyfinder", remote, root, downloads, manifest)
    assert labels(remote, root) == before
    assert len(server.requests) == 3


def test_another_address_does_not_reuse_the_first_ones_files(server, settings, root):
    serve_folder(server, root / "sky")
    generate(root / "other", 30, 1)
    server.files["/other/1093.zip"] = (root / "other" / "1093.zip").read_bytes()
    first, second = (
        obtain("skyfinder", settings(source=server.address + folder), root, root / "downloads")
        for folder in ("", "/other")
    )
    assert first["source"]["files"] != second["source"]["files"]


def test_a_password_in_an_address_is_refused_before_it_can_be_locked(server, settings, root):
    private = settings(source=server.address.replace("//", "//ann:hunter2@"))
    for stage in (lambda: survey(private, root), lambda: obtain("skyfinder", private, root, root)):
        with pytest.raises(UserError, match="netrc") as raised:
            stage()
        assert "hunter2" not in str(raised.value)
    assert not server.requests


def test_a_missing_path_is_named_before_any_download(server, settings, root):
    with pytest.raises(UserError, match=r"`table` is 'typo\.csv'"):
        obtain("skyfinder", settings(source=server.address, table="typo.csv"), root, root / "downloads")
    assert not server.requests


def test_the_survey_follows_the_source_and_not_its_place(settings, root):
    first = survey(settings(), root)
    shutil.move(root / "sky", root / "moved")
    (root / "moved" / ".DS_Store").touch()
    assert survey(settings(source="moved"), root) == first
    os.utime(root / "moved" / "1093.zip", (1, 1))
    assert survey(settings(source="moved"), root) != first


def test_a_listing_follows_links_but_not_in_circles(tmp_path):
    (tmp_path / "a").mkdir()
    (tmp_path / "a" / "file").write_text("abc")
    (tmp_path / "a" / "up").symlink_to(tmp_path)
    (tmp_path / "b").symlink_to(tmp_path / "a")
    (tmp_path / "broken").symlink_to("gone")
    assert [row[:2] for row in listing(tmp_path)] == [["a/file", 3], ["b/file", 3], ["broken", 4]]


def test_surveying_imports_nothing_heavy(pytestconfig):
    modules = ["rnc.download.sources"] + [
        f"rnc.datasets.{n}.settings" for n in ("agedb", "imdb_wiki", "skyfinder")
    ]
    code = f"import sys, {', '.join(modules)}; print(*{{'numpy', 'requests', 'torch'}} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], cwd=pytestconfig.rootpath).strip() == b""
