"""A generated IMDB-WIKI: two tars with their .mat files, and the split file, with the real dirt."""

import tarfile
from datetime import date
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np
from scipy.io import savemat

from rnc.datasets._age_split import write_split
from rnc.datasets._drawing import OLDEST, face, placeholder, truncated
from rnc.datasets.imdb_wiki.rebuild import rebuild_split
from rnc.prepare.archive import Files

# What is wrong with the photographs that each site has beyond its share of `size`.
_DIRT = {
    "imdb": ["no face", "faint face", "two faces", "born later", "no birthday", "truncated"],
    "wiki": ["no face", "no birthday", "placeholder"],
}
_TYPES = {"dob": np.int32, "photo_taken": np.uint16} | dict.fromkeys(
    ["full_path", "name", "face_location"], object
)
_MAT_TEXT = b"MATLAB 5.0 MAT-file, generated data".ljust(116)


def generate(folder: Path, size: int, seed: int) -> None:
    """Write `size` usable images. The split file holds out fewer of each age than the real one does."""
    rng = np.random.default_rng([seed, 2])
    folder.mkdir(parents=True, exist_ok=True)
    for site, count in (("imdb", size - size // 5), ("wiki", size // 5)):
        rows = []
        with tarfile.open(folder / f"{site}_crop.tar", "w", format=tarfile.GNU_FORMAT) as archive:
            for number, kind in enumerate(rng.permutation(["usable"] * count + _DIRT[site])):
                row, image = _photograph(site, number, kind, rng)
                _add(archive, f"{site}_crop/{row['full_path']}", image)
                rows.append(row)
            _add(archive, f"{site}_crop/{site}.mat", _mat(site, rows))
    write_split(folder / "imdb_wiki.csv", rebuild_split(Files(folder), most_per_age=max(1, size // 500))[0])


def _photograph(site: str, number: int, kind: str, rng: np.random.Generator) -> tuple[dict[str, Any], bytes]:
    age, taken = round(1 + (OLDEST - 1) * rng.beta(1.5, 2)), int(rng.integers(1990, 2015))
    month, day = int(rng.integers(1, 13)), int(rng.integers(1, 29))
    birth = date(taken + 3 if kind == "born later" else taken - age - (month >= 7), month, day)
    year, month, day = (0, 0, 0) if kind == "no birthday" else birth.timetuple()[:3]
    if site == "imdb":
        person = number // 6
        base = f"nm{person:07}_rm{1000 + number}_{year}-{month}-{day}_{taken}.jpg"
    else:
        person = 10_000_000 + number
        base = f"{person}_{year:04}-{month:02}-{day:02}_{taken}.jpg"
    row = {
        "dob": 47 if kind == "no birthday" else birth.toordinal() + 366,
        "photo_taken": taken,
        "full_path": f"{person % 100:02}/{base}",
        "gender": (0.0, 1.0, np.nan)[person % 3],
        "name": f"Generated {person}" if person % 5 else "",
        "face_location": np.array([[1.0, 1.0, 40.0, 40.0]]),
        "face_score": {"no face": -np.inf, "faint face": 0.8}.get(kind, rng.uniform(1, 6)),
        "second_face_score": 2.0 if kind == "two faces" else np.nan,
    } | ({"celeb_id": float(person + 1)} if site == "imdb" else {})
    image = face(age, rng)
    return row, truncated(image) if kind == "truncated" else placeholder() if kind == "placeholder" else image


def _mat(site: str, rows: list[dict[str, Any]]) -> bytes:
    fields = {key: np.fromiter((row[key] for row in rows), _TYPES.get(key, float)) for key in rows[0]}
    if site == "imdb":
        people = np.fromiter(dict.fromkeys(fields["name"]), object)
        fields |= {"celeb_names": people, "celeb_id": fields.pop("celeb_id")}
    savemat(file := BytesIO(), {site: fields}, do_compression=True)
    return _MAT_TEXT + file.getvalue()[len(_MAT_TEXT) :]  # SciPy's own text holds the time.


def _add(archive: tarfile.TarFile, name: str, data: bytes) -> None:
    entry = tarfile.TarInfo(name)
    entry.size = len(data)
    archive.addfile(entry, BytesIO(data))
