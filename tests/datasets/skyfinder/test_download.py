import hashlib
import json

import pytest

from rnc.datasets.skyfinder.miniature import generate
from rnc.datasets.skyfinder.settings import Settings
from rnc.download.sources import obtain, open_reading
from rnc.errors import UserError
from tests.datasets.preparing import prepared
from tests.download.loopback import serve_folder


@pytest.fixture
def download(server, tmp_path):
    generate(tmp_path / "owner", 60, 0)
    serve_folder(server, tmp_path / "owner")
    files = [
        {
            "key": path[1:],
            "size": len(data),
            "checksum": f"md5:{hashlib.md5(data).hexdigest()}",
            "links": {"self": server.address + path},
        }
        for path, data in server.files.items()
        if path.endswith(".zip")
    ]
    server.files["/api/records/7"] = json.dumps({"files": files}).encode()

    def run(path, cameras=(1093, 4795)):
        table = f"{server.address}/complete_table_with_mcr.csv"
        settings = Settings(source=server.address + path, table=table, cameras=cameras)
        manifest = obtain("skyfinder", settings, tmp_path, tmp_path / "downloads")
        return manifest, open_reading("skyfinder", settings, tmp_path, tmp_path / "downloads")

    return run


@pytest.mark.parametrize("path", ["/api/records/7", "/records/7/", "/"])
def test_the_chosen_cameras_arrive_over_a_bad_line(server, download, tmp_path, path):
    server.always = "drop"
    manifest, reading = download(path)
    assert [file["name"] for file in manifest["source"]["files"]] == ["1093.zip", "4795.zip"]
    assert len(prepared(reading, tmp_path).store) == 40


def test_the_records_checksums_are_checked(server, download):
    server.files["/4795.zip"] = server.files["/8438.zip"]
    with pytest.raises(UserError, match=r"4795\.zip: what arrived has the checksum"):
        download("/records/7")


def test_a_camera_that_the_record_lacks_stops_it_at_once(server, download):
    with pytest.raises(UserError, match=r"has no 9999\.zip"):
        download("/records/7", cameras=(1093, 9999))
    assert len(server.requests) == 1


def test_a_record_in_another_form_is_named(server, download):
    server.files["/api/records/7"] = b'{"files": {"entries": {}}}'
    with pytest.raises(UserError, match="does not list its files"):
        download("/records/7")
