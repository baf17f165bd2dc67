"""The face normalisation of Zhang, Sugano and Bulling (2018): a virtual camera aimed at the face."""

from dataclasses import dataclass

import cv2
import numpy as np

# GazeHub's virtual camera: a focal length of 960 pixels for a side of 224, at 600 mm from the face.
_FOCAL_PER_SIDE = 960 / 224
_DISTANCE = 600


@dataclass(frozen=True)
class Camera:
    matrix: np.ndarray
    distortion: np.ndarray


def face_rotation(centre: np.ndarray, head_rotation: np.ndarray) -> np.ndarray:
    """The virtual camera's axes as rows: z points at the face, and x is level with the head's own x.

    `centre` is in millimetres in the camera's frame, and `head_rotation` is a Rodrigues vector.
    """
    forward = centre / np.linalg.norm(centre)
    down = np.cross(forward, cv2.Rodrigues(head_rotation)[0][:, 0])
    down /= np.linalg.norm(down)
    return np.stack([np.cross(down, forward), down, forward])


def gaze_angles(centre: np.ndarray, target: np.ndarray, rotation: np.ndarray) -> tuple[float, float]:
    """(pitch, yaw) in degrees, as the virtual camera sees them.

    The gaze is only rotated. Scaling it with the picture, as GazeHub does, would bend it.
    """
    x, y, z = rotation @ (target - centre) / np.linalg.norm(target - centre)
    return float(np.degrees(np.arcsin(-y))), float(np.degrees(np.arctan2(-x, -z)))


def face_patch(
    frame: np.ndarray, camera: Camera, centre: np.ndarray, rotation: np.ndarray, side: int
) -> np.ndarray:
    """What the virtual camera sees, [side, side, 3], free of the real lens's distortion."""
    # Moving the virtual camera to its fixed distance comes to the same as zooming.
    focal = _FOCAL_PER_SIDE * side * float(np.linalg.norm(centre)) / _DISTANCE
    virtual = np.array([[focal, 0, side / 2], [0, focal, side / 2], [0, 0, 1]])
    columns, rows = cv2.initUndistortRectifyMap(
        camera.matrix, camera.distortion, rotation, virtual, (side, side), cv2.CV_32FC1
    )
    return cv2.remap(frame, columns, rows, cv2.INTER_LINEAR)
