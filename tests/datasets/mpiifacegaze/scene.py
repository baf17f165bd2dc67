"""A raw edition whose frames are projected from a scene with known geometry. It uses no OpenCV."""

import numpy as np
from PIL import Image, ImageDraw
from scipy.io import savemat
from scipy.spatial.transform import Rotation

MATRIX = np.array([[990.0, 0, 650], [0, 1000, 350], [0, 0, 1]])
DISTORTION = (-0.25, 0.1, 0.002, -0.003, 0.05)
# Red, green and blue spots on a face, in mm: to the right, down, and away from the camera.
SPOTS = np.array([[0, 0, 0], [45, 0, 0], [-20, 35, -15]])


def project(point):
    """Brown's lens model."""
    (x, y), (k1, k2, p1, p2, k3) = point[:2] / point[2], DISTORTION
    r = x * x + y * y
    radial = 1 + k1 * r + k2 * r**2 + k3 * r**3
    u = x * radial + 2 * p1 * x * y + p2 * (r + 2 * x * x)
    v = y * radial + 2 * p2 * x * y + p1 * (r + 2 * y * y)
    return (MATRIX @ [u, v, 1])[:2]


def add_frame(home, name, *, distance=520, view=(0, 0, 0), head_yaw=0, gaze=(0, 0), screen=(640, 400)):
    """The scene is laid out before the virtual camera, then turned by the Euler angles `view`.

    So the normalisation must undo `view`. All angles are in degrees.
    """
    turn, head = (
        Rotation.from_euler("xyz", view, degrees=True),
        Rotation.from_euler("y", head_yaw, degrees=True),
    )
    centre = np.array([0, 0, distance])
    pitch, yaw = np.radians(gaze)
    target = centre - 500 * np.array(
        [np.cos(pitch) * np.sin(yaw), np.sin(pitch), np.cos(pitch) * np.cos(yaw)]
    )

    frame = Image.new("RGB", (1280, 720))
    for spot, colour in zip(turn.apply(centre + SPOTS), ["red", "lime", "blue"], strict=True):
        ImageDraw.Draw(frame).circle(tuple(project(spot).round()), 7, colour)
    (home / name).parent.mkdir(parents=True, exist_ok=True)
    frame.save(home / name, quality=95)

    pose = [*(turn * head).as_rotvec(), *turn.apply(centre + 30), *turn.apply(centre), *turn.apply(target)]
    add_line(home, " ".join([name, *map(str, [*screen, *[500] * 12]), *(f"{v:.6f}" for v in pose), "left"]))
    (home / "Calibration").mkdir(exist_ok=True)
    savemat(home / "Calibration/Camera.mat", {"cameraMatrix": MATRIX, "distCoeffs": [DISTORTION]})
    savemat(home / "Calibration/screenSize.mat", {"width_pixel": 1280, "height_pixel": 800})
    savemat(home / "Calibration/monitorPose.mat", {"rvects": np.zeros(3), "tvecs": np.zeros(3)})


def add_line(home, line):
    with (home / f"{home.name}.txt").open("a") as table:
        table.write(f"{line}\n")
