import tracemalloc
import zipfile

import numpy as np
import pytest

from rnc.datasets.mpiifacegaze import normalised
from rnc.datasets.mpiifacegaze.miniature import matlab_file
from tests.datasets.mpiifacegaze.editions import converted, pixels


def person(count=5, side=32):
    """Faces that are red at the top left and blue along the bottom, each brighter than the last."""
    faces, labels = np.zeros((count, side, side, 3)), np.ones((count, 16))
    faces[:, : side // 2, : side // 2, 0] = np.linspace(100, 250, count)[:, None, None]
    faces[:, side // 2 :, :, 2] = 255
    labels[:, 0], labels[:, 1] = np.linspace(-np.pi / 6, 0, count), np.pi / 4
    return faces, labels


@pytest.mark.parametrize("packing", [None, zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED])
@pytest.mark.parametrize("storage", [{}, {"chunks": (3, 1, 8, 32), "compression": "gzip"}])
def test_faces_come_out_upright_in_rgb_with_labels_in_degrees(tmp_path, monkeypatch, packing, storage):
    monkeypatch.setattr(normalised, "_BYTES_PER_SLICE", 25_000)
    faces, labels = person()
    if packing is None:
        (tmp_path / "p03.mat").write_bytes(matlab_file(faces, labels, **storage))
    else:
        with zipfile.ZipFile(tmp_path / "any.zip", "w", packing) as archive:
            archive.writestr("MPIIFaceGaze_normalizad/p03.mat", matlab_file(faces, labels, **storage))
    samples, reasons = converted(tmp_path)
    assert not reasons
    np.testing.assert_allclose([s.label for s in samples], [(p, 45) for p in (-30, -22.5, -15, -7.5, 0)])
    np.testing.assert_allclose([pixels(s)[4::24, 4::24] for s in samples], faces[:, 4::24, 4::24], atol=4)
    assert {sample.groups["person"] for sample in samples} == {"p03"}


def test_full_sized_faces_are_read_in_slices_and_scaled_down(tmp_path, monkeypatch):
    monkeypatch.setattr(normalised, "_BYTES_PER_SLICE", 3 << 20)
    size = (tmp_path / "p00.mat").write_bytes(matlab_file(*person(16, 448)))
    tracemalloc.start()
    samples, _ = converted(tmp_path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert [pixels(sample).shape for sample in samples] == [(256, 256, 3)] * 16
    assert peak < size / 3


def test_dirt_is_left_out_with_its_reason(tmp_path):
    faces, labels = person()
    labels[0, 0], labels[1, 1], faces[2], faces[3, 0, 0] = np.nan, 30, 0, np.nan
    (tmp_path / "p00.mat").write_bytes(matlab_file(faces, labels))
    (tmp_path / "p01.mat").write_bytes(matlab_file(*person())[:30_000])
    (tmp_path / "p02.mat").write_bytes(matlab_file(faces, labels[:3]))
    samples, reasons = converted(tmp_path)
    assert [sample.id for sample in samples] == ["p00/0004"]
    assert reasons == {
        **dict.fromkeys(["p00/0000", "p00/0001"], "impossible gaze"),
        **dict.fromkeys(["p00/0002", "p00/0003"], "blank face, or pixels not in 0-255"),
        **dict.fromkeys(["p01.mat", "p02.mat"], "unreadable file"),
    }
