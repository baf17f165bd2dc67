"""Generated stand-ins for the files that the manual's examples name."""

from tests.own_data.files import houses, photos, saved
from tests.report.made_up import pair, runs

WRITERS = {
    "findings.h5": lambda path: runs(pair(5, 4)).save(path),
    "houses.csv": lambda path: saved(houses(100), path),
    "new_houses.csv": lambda path: saved(houses(5, seed=1).drop(columns="price"), path),
    "photos.csv": lambda path: saved(photos(path.parent, 30), path),
}
