"""A generated stand-in for the normalised edition, in its layout but with small, drawn faces."""

import io
import zipfile
from pathlib import Path

import h5py
import numpy as np

_PEOPLE = 15
_SIDE = 48
# The owners' spelling.
_ROOT = "MPIIFaceGaze_normalizad"


def generate(folder: Path, size: int, seed: int) -> None:
    """Write a zip of 15 people with `size` faces among them.

    Gaze moves the irises within the eyes. Skin, light, the backdrop and where the head sits vary freely.
    """
    random, count = np.random.default_rng(seed), max(2, round(size / _PEOPLE))
    folder.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(folder / "MPIIFaceGaze_normalized.zip", "w") as archive:
        for person in range(_PEOPLE):
            labels = np.zeros((count, 16), np.float32)
            labels[:, :2] = np.radians(random.uniform((-40, -45), (10, 45), (count, 2)))
            faces = _draw(labels[:, :2], random)
            # The owners reach 3,000 a person by using some frames twice.
            faces[-1], labels[-1] = faces[0], labels[0]
            member = zipfile.ZipInfo(f"{_ROOT}/p{person:02}.mat")
            archive.writestr(member, matlab_file(faces, labels), zipfile.ZIP_DEFLATED, compresslevel=1)


def matlab_file(faces: np.ndarray, labels: np.ndarray, **storage: object) -> bytes:
    """One person's file, from RGB faces [n, height, width, 3] and labels [n, 16] in radians."""
    buffer = io.BytesIO()
    with h5py.File(buffer, "w", userblock_size=512) as file:
        file.create_dataset("Data/data", data=faces[..., ::-1].transpose(0, 3, 1, 2), dtype="f4", **storage)
        file["Data/label"] = labels
        file["Data/screen_width"] = [[1280.0]]
    buffer.seek(0)
    buffer.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\x00\x02IM")
    return buffer.getvalue()


def _draw(gaze: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """One person's faces as uint8 RGB, [n, side, side, 3]."""

    def each(low: float, high: float, channels: int = 1) -> np.ndarray:
        return random.uniform(low, high, (len(gaze), 1, 1, channels)).astype(np.float32)

    def paint(
        colour: np.ndarray | float, dx: np.ndarray, dy: np.ndarray, width: float, height: float
    ) -> None:
        cover = ((1 - np.hypot(dx / width, dy / height)) * height * _SIDE / 2 + 0.5).clip(0, 1)
        faces[:] += cover * (colour - faces)

    axis = np.linspace(-1, 1, _SIDE, dtype=np.float32)
    x, y = axis[:, None] - each(-0.1, 0.1), axis[:, None, None] - each(-0.15, 0.15)
    pitch, yaw = gaze.T.reshape(2, -1, 1, 1, 1)
    skin = (random.uniform(0.45, 0.8) * np.array([1, 0.75, 0.6]) + random.normal(0, 0.03, 3)).astype("f4")
    spacing, iris = random.uniform(0.39, 0.43), random.uniform(0.02, 0.15, 3).astype("f4")

    faces = np.tile(each(0, 1, 3), (1, _SIDE, _SIDE, 1))
    paint(skin, x, y, 0.95, 1.1)
    paint(skin * 0.5, x, y - 0.65, 0.3, 0.08)
    for side in (-spacing, spacing):
        paint(0.95, x - side, y + 0.1, 0.37, 0.36)
        # A positive yaw looks to the picture's left, and a positive pitch up.
        paint(iris, x - side + 0.33 * np.sin(yaw), y + 0.1 + 0.45 * np.sin(pitch + 0.26), 0.14, 0.14)
    faces *= each(0.6, 1) * (1 + each(-0.25, 0.25) * x + each(-0.25, 0.25) * y)
    return (faces * 255).clip(0, 255).round().astype(np.uint8)
