"""The raw edition: webcam frames, and for each person a table of poses and targets and a calibration."""

import io
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import PurePosixPath

import numpy as np
from PIL import Image
from scipy.io import loadmat
from scipy.io.matlab import MatReadError

from rnc.datasets.mpiifacegaze.geometry import Camera, face_patch, face_rotation, gaze_angles
from rnc.datasets.mpiifacegaze.settings import Settings
from rnc.errors import UserError
from rnc.prepare.archive import Files
from rnc.prepare.images import encode_image
from rnc.prepare.member import Member
from rnc.prepare.reading import DamagedFile, Job, LeftOut
from rnc.store import Sample, Split

_FIELDS = 28
# The warp does not smooth, so a small patch is made at about the frame's own scale and then scaled down.
_SMALLEST_WARP = 224


@dataclass(frozen=True)
class Frame:
    member: Member
    person: str
    split: Split
    camera: Camera
    centre: np.ndarray
    rotation: np.ndarray
    gaze: tuple[float, float]


def list_frames(
    files: Files, tables: Mapping[str, str], splits: Mapping[str, Split], settings: Settings
) -> Iterator[Job | LeftOut]:
    """`tables` gives each person's pXX.txt. Raises UserError if a calibration is missing or damaged."""
    for person, table in tables.items():
        home = PurePosixPath(table).parent
        camera = Camera(*_calibration(files, f"{home}/Calibration/Camera.mat", "cameraMatrix", "distCoeffs"))
        screen = None if settings.keep_off_screen else _screen(files, f"{home}/Calibration/screenSize.mat")
        images = {name for name in files.names if name.startswith(f"{home}/day") and name.endswith(".jpg")}
        listed = set()
        for line in files.read(table).decode("utf-8-sig", "replace").splitlines():
            if not (fields := line.split()):
                continue
            name, file = f"{person}/{fields[0]}", f"{home}/{fields[0]}"
            try:
                on_screen, centre, rotation, gaze = _parse(fields)
            except ValueError as error:
                yield LeftOut(name, "unreadable annotation", str(error), damaged=True)
            else:
                if file in listed:
                    yield LeftOut(name, "annotated twice")
                elif file not in images:
                    yield LeftOut(name, "missing image", damaged=True)
                elif screen is not None and ((on_screen < 0) | (on_screen > screen)).any():
                    yield LeftOut(name, "target off the screen", " ".join(fields[1:3]))
                else:
                    frame = Frame(files.member(file), person, splits[person], camera, centre, rotation, gaze)
                    yield Job(name, frame)
            listed.add(file)
        # Counted as damage, so that a table cut short cannot quietly take a person out.
        for file in sorted(images - listed):
            yield LeftOut(person + file.removeprefix(str(home)), "no annotation", damaged=True)


def convert(stored_size: int, job: Job) -> list[Sample]:
    frame: Frame = job.details
    try:
        pixels = np.asarray(Image.open(io.BytesIO(frame.member.read())).convert("RGB"))
    except OSError as error:
        raise DamagedFile("damaged image", type(error).__name__) from error
    face = face_patch(pixels, frame.camera, frame.centre, frame.rotation, max(stored_size, _SMALLEST_WARP))
    return [
        Sample(job.id, encode_image(face, stored_size), frame.gaze, frame.split, {"person": frame.person})
    ]


def _parse(fields: list[str]) -> tuple[np.ndarray, np.ndarray, np.ndarray, tuple[float, float]]:
    if len(fields) != _FIELDS:
        raise ValueError(f"{len(fields)} fields instead of {_FIELDS}")
    on_screen, _, head_rotation, _, centre, target = np.split(
        np.array(fields[1:27], float), [2, 14, 17, 20, 23]
    )
    with np.errstate(invalid="ignore"):
        rotation = face_rotation(centre, head_rotation)
        gaze = gaze_angles(centre, target, rotation)
    if not np.isfinite([*gaze, *head_rotation]).all() or centre[2] <= 0:
        raise ValueError("its pose gives no direction")
    return on_screen, centre, rotation, gaze


def _screen(files: Files, name: str) -> np.ndarray | None:
    """Width and height in pixels. The labels do not depend on them, so a copy without them will do."""
    try:
        return np.ravel(_calibration(files, name, "width_pixel", "height_pixel"))
    except UserError as error:
        print(f"Targets off the screen are kept for this person. {error}")
        return None


def _calibration(files: Files, name: str, *variables: str) -> list[np.ndarray]:
    try:
        contents = loadmat(io.BytesIO(files.read(name)))
        return [np.ascontiguousarray(contents[variable], float) for variable in variables]
    except (KeyError, OSError, ValueError, MatReadError) as error:
        wanted = " and ".join(variables)
        raise UserError(f"Cannot read {wanted} from {name} ({error!r}). Fetch MPIIFaceGaze again.") from error
