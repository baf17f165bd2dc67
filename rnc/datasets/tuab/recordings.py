"""Choosing one normal recording per patient, from names and headers alone."""

import re
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath

from rnc.datasets.tuab.header import Header
from rnc.datasets.tuab.settings import Settings, electrode
from rnc.prepare.archive import Files
from rnc.prepare.member import Member
from rnc.prepare.reading import LeftOut

_NINETY_OR_OLDER = 999
_OLDEST = 120
# MNE takes any other unit for volts.
_UNITS = {"uV", "\u00b5V", "mV", "V"}


@dataclass(frozen=True)
class Recording:
    # Its name in the source, and where its bytes are.
    file: str
    member: Member
    patient: str
    age: float
    # The file's own labels for `Settings.channels`, in that order.
    labels: tuple[str, ...]


def choose_recordings(files: Files, settings: Settings) -> Iterator[Recording | LeftOut]:
    """For each EDF file, either its patient's first usable normal recording or why it is left out.

    A source with no folder named normal or abnormal is taken to hold normal recordings.
    """
    paths = [path for path in map(PurePosixPath, files.names) if path.suffix.lower() == ".edf"]
    verdicts = {path: _verdict((*files.path.resolve().parts, *path.parts)) for path in paths}
    wanted = "normal" if any(verdicts.values()) else None
    chosen: dict[str, str] = {}
    for path in sorted(paths, key=_session_order):
        name, patient = str(path), path.stem.split("_")[0]
        if verdicts[path] != wanted:
            yield LeftOut(name, "not a normal recording")
        elif patient in chosen:
            yield LeftOut(name, "a later recording of the patient", f"used {chosen[patient]}")
        else:
            found = _inspect(files.member(name), name, patient, settings)
            if isinstance(found, Recording):
                chosen[patient] = path.name
            yield found


def size_of(member: Member) -> int:
    if isinstance(member.place, zipfile.ZipInfo):
        return member.place.file_size
    return member.place[1] if member.place else member.path.stat().st_size


def _verdict(parts: Sequence[str]) -> str | None:
    return next((part for part in map(str.lower, reversed(parts)) if part in ("normal", "abnormal")), None)


def _session_order(path: PurePosixPath) -> tuple[str, list[int], str]:
    patient, _, session = path.stem.partition("_")
    return patient, [int(number) for number in re.findall(r"\d+", session)], str(path)


def _inspect(member: Member, name: str, patient: str, settings: Settings) -> Recording | LeftOut:
    try:
        with member.open() as file:
            header = Header.read(file, size_of(member))
    except EOFError as error:
        return LeftOut(name, "truncated recording", str(error), damaged=True)
    except OSError as error:
        return LeftOut(name, "unreadable file", error.strerror or "", damaged=True)
    except (ValueError, zipfile.BadZipFile, zlib.error) as error:
        return LeftOut(name, "not a readable EDF file", str(error), damaged=True)

    electrodes = [electrode(label) for label in header.labels]
    if repeated := [c for c in settings.channels if electrodes.count(electrode(c)) > 1]:
        return LeftOut(name, "a channel's name is repeated", ", ".join(repeated))
    if missing := [c for c in settings.channels if electrode(c) not in electrodes]:
        return LeftOut(name, "channels are missing", ", ".join(missing))
    picks = [electrodes.index(electrode(channel)) for channel in settings.channels]
    if units := {header.units[i] for i in picks} - _UNITS:
        return LeftOut(name, "unknown unit", ", ".join(map(repr, sorted(units))))
    if header.seconds < settings.min_windows * settings.window_seconds:
        return LeftOut(name, "too short", f"{header.seconds:g} s")
    rate = min(header.steps_per_record[i] for i in picks) / header.record_seconds
    if rate <= 2 * (settings.high_hz or settings.low_hz or 0):
        return LeftOut(name, "sampled too slowly for the band-pass", f"{rate:g} Hz")

    if header.age is None:
        return LeftOut(name, "no age")
    age = settings.age_of_999 if header.age == _NINETY_OR_OLDER else header.age
    if age is None:
        return LeftOut(name, "age 999 (90 or older)")
    if not 0 <= age <= _OLDEST:
        return LeftOut(name, "impossible age", f"{age:g}")
    return Recording(name, member, patient, age, tuple(header.labels[i] for i in picks))
