import shutil

import numpy as np
import pytest

from rnc.errors import UserError
from tests.datasets.mpiifacegaze.editions import converted, pixels
from tests.datasets.mpiifacegaze.scene import SPOTS, add_frame, add_line


@pytest.mark.parametrize("side", [112, 256])
@pytest.mark.parametrize(
    "scene",
    [
        {"gaze": (0, 0)},
        {"gaze": (-25, 30), "view": (0, 0, 25), "distance": 450},
        {"gaze": (8, -40), "view": (-9, 22, -12), "distance": 700, "head_yaw": 30},
    ],
)
def test_the_face_and_gaze_are_as_the_virtual_camera_sees_them(tmp_path, scene, side):
    add_frame(tmp_path / "p00", "day01/0005.jpg", **scene)
    (sample,), _ = converted(tmp_path, stored_size=side)
    assert sample.label == pytest.approx(scene["gaze"], abs=1e-3)

    face, distance = pixels(sample), scene.get("distance", 520)
    assert face.shape == (side, side, 3)
    # In the plane of the face, a millimetre is 960 / 600 pixels of 224, however far away the face was.
    expected = side / 2 + SPOTS[:, :2] * 1.6 * side / 224 * distance / (distance + SPOTS[:, 2:])
    found = [np.argwhere(face[..., channel] > 128).mean(0)[::-1] for channel in range(3)]
    np.testing.assert_allclose(found, expected, atol=1.2)


def test_a_real_annotation_keeps_its_angle_to_the_camera(tmp_path):
    centre, target = (
        np.array([27.792112, 23.422692, 524.537075]),
        np.array([11.040978, 166.869249, -27.728178]),
    )
    add_frame(tmp_path / "p00", "day01/0005.jpg")
    fields = ["day01/0005.jpg", *[1] * 14, -0.232179, 0.055685, 0.018205, *centre, *centre, *target, "right"]
    (tmp_path / "p00/p00.txt").write_text(" ".join(map(str, fields)))
    pitch, yaw = np.radians(converted(tmp_path)[0][0].label)
    gaze = target - centre
    assert np.cos(pitch) * np.cos(yaw) == pytest.approx(
        -gaze @ centre / np.linalg.norm(gaze) / np.linalg.norm(centre)
    )
    # The screen is below the camera.
    assert np.degrees(pitch) == pytest.approx(-17.1, abs=0.2)


def test_dirt_is_left_out_with_its_reason(tmp_path):
    home = tmp_path / "p07"
    for number in (0, 0, 1, 2):
        add_frame(home, f"day01/{number}.jpg")
    add_frame(home, "day01/off.jpg", screen=(1400, 10))
    (home / "day01/1.jpg").unlink()
    (home / "day01/2.jpg").write_bytes((home / "day01/0.jpg").read_bytes()[:5000])
    shutil.copy(home / "day01/0.jpg", home / "day01/extra.jpg")
    add_line(home, "day01/cut.jpg 1 2 3\n")
    add_line(home, "day01/zero.jpg " + "0 " * 26 + "left")
    add_line(home, "day01/word.jpg " + "x " * 26 + "left")
    samples, reasons = converted(tmp_path)
    assert [sample.id for sample in samples] == ["p07/day01/0.jpg"]
    assert {name.removeprefix("p07/day01/"): reason for name, reason in reasons.items()} == {
        "0.jpg": "annotated twice",
        "1.jpg": "missing image",
        "2.jpg": "damaged image",
        "off.jpg": "target off the screen",
        "extra.jpg": "no annotation",
        **dict.fromkeys(["cut.jpg", "zero.jpg", "word.jpg"], "unreadable annotation"),
    }
    assert len(converted(tmp_path, keep_off_screen=True)[0]) == 2


@pytest.mark.parametrize("root", ["MPIIFaceGaze", "Data"])
def test_either_zip_and_a_table_saved_on_windows_read_alike(tmp_path, root):
    add_frame(tmp_path / root / "p00", "day01/0005.jpg", gaze=(-10, 5))
    expected, table = converted(tmp_path / root), tmp_path / root / "p00/p00.txt"
    table.write_text(table.read_text(), "utf-8-sig", newline="\r\n")
    assert converted(shutil.make_archive(tmp_path / "archive", "zip", tmp_path, root)) == expected


def test_only_the_cameras_calibration_is_indispensable(tmp_path, capsys):
    add_frame(tmp_path / "p00", "day01/0005.jpg")
    (tmp_path / "p00/Calibration/screenSize.mat").unlink()
    assert len(converted(tmp_path)[0]) == 1
    assert "screenSize.mat" in capsys.readouterr().out
    (tmp_path / "p00/Calibration/Camera.mat").write_text("not MATLAB" * 50)
    with pytest.raises(UserError, match=r"p00/Calibration/Camera\.mat"):
        converted(tmp_path)
