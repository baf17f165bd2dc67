"""Joins SkyFinder's frames to its table, and splits each camera's days."""

import re
from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from functools import partial
from pathlib import Path

from rnc.datasets._images import ImageConverter, LabelledFile, is_jpeg
from rnc.datasets.skyfinder.settings import Settings
from rnc.datasets.skyfinder.weather import Weather, read_weather
from rnc.errors import UserError
from rnc.prepare.archive import Files
from rnc.prepare.reading import Job, LeftOut, Note, Reading
from rnc.prepare.splits import split_groups
from rnc.prepare.table import side_table
from rnc.store import Split, StoreInfo

INFO = StoreInfo(
    dataset="skyfinder", modality="image", label_names=("temperature",), unit="°C", dependent_group="day"
)
_CAMERA_ZIP = re.compile(r"/(\d+)\.zip/", re.IGNORECASE | re.ASCII)
_CAMERA_FOLDER = re.compile(r".*/(\d+)/", re.ASCII)
_FRAME = re.compile(r"(\d{8})_(\d{6})\.jpe?g", re.IGNORECASE | re.ASCII)
_CAMERA_THAT_PRINTS_ITS_LABEL = 19834


def read(source: Path, settings: Settings) -> Reading:
    """Raises UserError when a camera has no frames, or `hours` is set and the table has no Hour."""
    files, cameras = Files(source), sorted(set(settings.cameras))
    frames, left_out = _find_frames(files, cameras)
    table = side_table(files, settings, "table")
    if settings.hours and not table.has("Hour"):
        raise UserError(f"`hours` needs the column Hour, which {table.name} lacks. Use the full table.")
    weather = read_weather(table, set(cameras))
    if unlisted := sorted(set(cameras) - {camera for camera, _ in weather}):
        raise UserError(f"{table.name} has no rows for the cameras {unlisted}. Take them out of `cameras`.")
    left_out += [
        LeftOut(f"{camera}/{base}", "in the table, but has no image")
        for camera, base in weather
        if base not in frames[camera]
    ]
    jobs: list[Job] = []
    for camera in cameras:
        for outcome in _camera_jobs(files, camera, frames[camera], weather, settings):
            jobs.append(outcome) if isinstance(outcome, Job) else left_out.append(outcome)
    describe = partial(_describe, table.has("Hour"))
    return Reading(INFO, jobs, ImageConverter(settings.stored_size), left_out, describe=describe)


def _find_frames(files: Files, cameras: list[int]) -> tuple[dict[int, dict[str, str]], list[LeftOut]]:
    """Each camera's files by base name. Paths inside the zips vary, so the zip's name comes first."""
    frames: dict[int, dict[str, str]] = {camera: {} for camera in cameras}
    left_out, seen = [], set()
    for name in filter(is_jpeg, files.names):
        path, base = f"/{files.path.name}/{name}", name.rpartition("/")[2]
        if not (match := _CAMERA_ZIP.search(path) or _CAMERA_FOLDER.match(path)):
            continue
        seen.add(camera := int(match[1]))
        if camera in frames and frames[camera].setdefault(base, name) != name:
            left_out.append(LeftOut(name, "second copy", f"of {camera}/{base}"))
    if missing := [camera for camera in cameras if camera not in seen]:
        raise UserError(
            f"{files.path} has no frames for the cameras {missing}; it has {sorted(seen) or 'none'}. "
            "Add each as <camera>.zip or <camera>/, or change `cameras`."
        )
    return frames, left_out


def _camera_jobs(
    files: Files,
    camera: int,
    frames: dict[str, str],
    rows: dict[tuple[int, str], Weather],
    settings: Settings,
) -> Iterator[Job | LeftOut]:
    kept = []
    for base in sorted(frames):
        id_, weather = (
            f"{camera}/{base}",
            rows.get((camera, base), Weather(None, None, "no row in the table")),
        )
        if weather.temperature is None:
            yield LeftOut(id_, "no temperature", weather.problem)
        elif camera == _CAMERA_THAT_PRINTS_ITS_LABEL and not settings.keep_printed_labels:
            yield LeftOut(id_, "temperature printed on the frame")
        elif settings.hours and not _within(weather.hour, *settings.hours):
            yield LeftOut(id_, "outside the hours", f"local hour {weather.hour}")
        elif not (day := _local_day(base, weather.hour)):
            yield LeftOut(id_, "no time in the name")
        else:
            kept.append((id_, files.member(frames[base]), weather.temperature, f"{camera}/{day}"))
    days = {day for *_, day in kept}
    # One camera with a day or two should not stop the other fifty.
    splits: dict[str, Split] = dict.fromkeys(days, "train")
    if len(days) >= 3:
        splits = split_groups(days, settings.val_share, settings.test_share, settings.split_seed)
    for id_, member, temperature, day in kept:
        yield Job(id_, LabelledFile(member, temperature, splits[day], {"camera": str(camera), "day": day}))


def _within(hour: int | None, first: int, last: int) -> bool:
    return hour is not None and (hour - first) % 24 <= (last - first) % 24


def _local_day(base: str, local_hour: int | None) -> str | None:
    """Names are in UTC, whose midnight falls in an American afternoon; the table's hour gives the offset."""
    try:
        time = datetime.fromisoformat("T".join(match.groups()) if (match := _FRAME.fullmatch(base)) else "")
    except ValueError:
        return None
    if local_hour is not None:
        time += timedelta(hours=(local_hour - time.hour + 10) % 24 - 10)  # Zones run from -10 to +13.
    return time.date().isoformat()


def _describe(local: bool, notes: Sequence[Note], folder: Path) -> str:
    text = "## Split\n\nEach camera's days are split whole, because neighbouring frames are nearly the same. "
    text += "Days are local." if local else "The table has no Hour, so days are in UTC."
    return text
