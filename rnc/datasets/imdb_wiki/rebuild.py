"""Rebuilds the split of Yang et al. (2021) from imdb.mat and wiki.mat."""

import random
from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import date
from io import BytesIO

from scipy.io import loadmat

from rnc.datasets._age_split import OLDEST, Row
from rnc.errors import UserError
from rnc.prepare.archive import Files
from rnc.prepare.reading import LeftOut
from rnc.store import Split

_SEED, _OLDEST_HELD_OUT = 666, 120
_MATLAB_DAYS_BEFORE_YEAR_ONE = 366
_NUMBERS = ("dob", "photo_taken", "face_score", "second_face_score")


def rebuild_split(files: Files, most_per_age: int = 150) -> tuple[list[Row], list[LeftOut]]:
    """The rows that pass the published filter, and why the others do not."""
    kept, left_out = [], []
    for site in ("imdb", "wiki"):
        for path, born, taken, score, second_score in _photographs(files, site):
            if not score >= 1:
                left_out.append(LeftOut(path, "no clear face", f"face_score {score:.3g}"))
            elif second_score > 0:
                left_out.append(LeftOut(path, "a second face", f"second_face_score {second_score:.3g}"))
            elif not 0 <= (age := _age(born, taken)) <= OLDEST:
                left_out.append(LeftOut(path, "impossible age", f"{age:.0f}"))
            else:
                kept.append((int(age), path))
    return _balanced(kept, most_per_age), left_out


def _photographs(files: Files, site: str) -> Iterator[tuple[str, float, float, float, float]]:
    if not (name := files.find(f"{site}.mat")):
        raise UserError(f"{files.path} has no {site}.mat, which is in {site}_crop.tar. Add that tar.")
    try:
        fields = loadmat(BytesIO(files.read(name)))[site][0, 0]
        paths = [f"{site}_crop/{cell.item()}" for cell in fields["full_path"].ravel()]
        # The years are uint16, which would wrap round in a subtraction.
        born, taken, score, second = (fields[key].ravel().astype(float).tolist() for key in _NUMBERS)
        yield from zip(paths, born, taken, score, second, strict=True)
    except Exception as error:  # SciPy's parser fails in many ways on a damaged file.
        raise UserError(
            f"{name} cannot be read ({error!r}). Fetch {site}_crop.tar again, or set `split_file`."
        ) from error


def _age(born: float, taken: float) -> float:
    """Only the photograph's year is known, so it counts as taken on the last day of June."""
    if not (day := max(born - _MATLAB_DAYS_BEFORE_YEAR_ONE, 1)) <= date.max.toordinal():
        return float("nan")
    birth = date.fromordinal(int(day))
    return taken - birth.year - (birth.month >= 7)


def _balanced(kept: Sequence[tuple[int, str]], most_per_age: int) -> list[Row]:
    by_age, shuffler = defaultdict(list), random.Random(_SEED)
    for age, path in kept:
        by_age[age].append(path)
    held_out: dict[str, Split] = {}
    for age in range(_OLDEST_HELD_OUT + 1):
        shuffler.shuffle(paths := by_age[age])
        count = min(len(paths) // 3, most_per_age)
        held_out.update(dict.fromkeys(paths[:count], "val"))
        held_out.update(dict.fromkeys(paths[count : 2 * count], "test"))
    return [Row(age, path, held_out.get(path, "train")) for age, path in kept]
