"""The normalised edition: for each person, one MATLAB 7.3 file of BGR faces and their labels."""

import zipfile
from collections.abc import Iterator
from typing import IO

import h5py
import numpy as np

from rnc.datasets.mpiifacegaze.inflating import SeekableMember
from rnc.prepare.images import encode_image
from rnc.prepare.member import Member
from rnc.prepare.reading import Job, LeftOut
from rnc.store import Sample

_BYTES_PER_SLICE = 32 << 20


def convert(stored_size: int, job: Job) -> Iterator[Sample | LeftOut]:
    """One person's samples. The faces are about 7 GB as stored, so they are read a slice at a time."""
    member, person, split = job.details
    with _open(member) as stream, h5py.File(stream, "r") as file:
        faces, labels = file["Data/data"], file["Data/label"][:]
        if faces.ndim != 4 or faces.shape[1] != 3 or len(labels) != len(faces):
            raise ValueError(f"faces of shape {faces.shape} do not go with labels of shape {labels.shape}")
        gazes = np.degrees(labels.reshape(len(faces), -1)[:, :2].astype(float))
        step = _slice_length(faces)
        # One buffer, or the last slice would still be held while the next is read.
        buffer = np.empty((min(step, len(faces)), *faces.shape[1:]), faces.dtype)
        for start in range(0, len(faces), step):
            faces.read_direct(part := buffer[: len(faces) - start], np.s_[start : start + len(part)])
            for number, face in enumerate(part, start):
                name, (pitch, yaw) = f"{person}/{number:04}", gazes[number].tolist()
                # Written so that NaN fails too.
                if not (abs(pitch) <= 90 and abs(yaw) <= 180):
                    yield LeftOut(name, "impossible gaze", f"{pitch:g}, {yaw:g} degrees", damaged=True)
                elif not 1 < face.max() < 256:
                    yield LeftOut(name, "blank face, or pixels not in 0-255", damaged=True)
                else:
                    rgb = np.stack([plane.round().clip(0, 255).astype(np.uint8) for plane in face[::-1]], -1)
                    yield Sample(
                        name, encode_image(rgb, stored_size), (pitch, yaw), split, {"person": person}
                    )


def _slice_length(faces: h5py.Dataset) -> int:
    """Whole chunks where memory allows, since HDF5 inflates a chunk again for each slice that cuts it."""
    affordable = max(1, _BYTES_PER_SLICE * len(faces) // faces.nbytes)
    chunk = faces.chunks[0] if faces.chunks else 1
    return min(max(chunk, affordable // chunk * chunk), 8 * affordable)


def _open(member: Member) -> IO[bytes] | SeekableMember:
    entry = member.place
    if isinstance(entry, zipfile.ZipInfo) and entry.compress_type == zipfile.ZIP_DEFLATED:
        return SeekableMember(member.path, entry)
    return member.open()
