import shutil
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

from rnc.datasets.mpiifacegaze.miniature import generate
from rnc.datasets.mpiifacegaze.settings import Settings
from rnc.download.sources import obtain, open_reading
from rnc.errors import UserError
from rnc.prepare.build import prepare
from rnc.store import SPLITS, Store
from tests.datasets.mpiifacegaze.editions import converted
from tests.datasets.mpiifacegaze.scene import add_frame


def test_the_miniature_is_downloaded_and_split_by_person(tmp_path):
    generate(tmp_path / "site", 60, seed=0)
    (tmp_path / "site/MPIIFaceGaze_normalized.zip").rename(tmp_path / "site/198951")
    with HTTPServer(
        ("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path / "site")
    ) as server:
        threading.Thread(target=server.handle_request, daemon=True).start()
        settings = Settings(source=f"http://127.0.0.1:{server.server_port}/198951")
        obtain("mpiifacegaze", settings, tmp_path, tmp_path / "downloads")
    reading = open_reading("mpiifacegaze", settings, tmp_path, tmp_path / "downloads")
    prepare(reading, tmp_path / "store.h5", tmp_path / "card", max_bad_share=0, generated=True, workers=1)

    store = Store(tmp_path / "store.h5")
    assert (len(store), store.info.label_distance, store.info.dependent_group) == (60, "angular", "person")
    people = [set(store.group("person")[store.indices(split)]) for split in SPLITS]
    assert [len(members) for members in people] == [11, 2, 2]
    assert len(set.union(*people)) == 15


def test_the_seed_fixes_the_miniature(tmp_path):
    for name, seed in {"a": 1, "b": 1, "c": 2}.items():
        generate(tmp_path / name, 30, seed)
    a, b, c = ((tmp_path / name / "MPIIFaceGaze_normalized.zip").read_bytes() for name in "abc")
    assert a == b != c


def test_a_source_must_hold_one_copy_of_one_edition(tmp_path):
    with pytest.raises(UserError, match="neither edition"):
        converted(tmp_path)
    generate(tmp_path, 30, seed=0)
    add_frame(tmp_path / "raw/p00", "day01/0005.jpg")
    with pytest.raises(UserError, match="both editions"):
        converted(tmp_path)
    shutil.copy(tmp_path / "MPIIFaceGaze_normalized.zip", tmp_path / "copy.zip")
    with pytest.raises(UserError, match="one copy"):
        converted(tmp_path)
