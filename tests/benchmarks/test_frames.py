import pytest

from benchmarks import frames
from rnc.errors import UserError
from tests.stores import image_store


@pytest.fixture
def prepared(tmp_path, monkeypatch):
    monkeypatch.delenv("RNC_SAMPLE_DATA", raising=False)
    monkeypatch.setattr(frames, "ROOT", tmp_path)
    monkeypatch.setattr(frames, "PREPARED", tmp_path / "store.h5")
    return frames.PREPARED


def test_the_prepared_store_serves_without_sample_data(prepared):
    store = image_store(prepared, 10, generated=False)
    found = frames.real_frames()
    assert [frame.data for frame in found] == [blob.tobytes() for blob in store.read(range(10))]
    assert [list(frame.label) for frame in found] == store.labels.tolist()


def test_a_missing_or_generated_store_is_refused(prepared):
    with pytest.raises(UserError, match="Set RNC_SAMPLE_DATA"):
        frames.real_frames()
    image_store(prepared, 10)
    with pytest.raises(UserError, match="no real frames"):
        frames.real_frames()


def test_a_wrong_folder_is_named(tmp_path, monkeypatch):
    monkeypatch.setenv("RNC_SAMPLE_DATA", str(tmp_path))
    with pytest.raises(UserError, match="holds no skyfinder/"):
        frames.real_frames()
