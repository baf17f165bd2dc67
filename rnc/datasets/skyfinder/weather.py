"""SkyFinder's table: the temperature and the local hour of each frame."""

import math
from collections.abc import Collection
from typing import NamedTuple

from rnc.prepare.table import Table

_BLANKS = {"", "nan", "na", "n/a", "null"}
# The weather service wrote -9999 for no reading. Nothing on Earth is beyond this either way.
_MOST_DEGREES = 100


class Weather(NamedTuple):
    # None where the table has no single reading; `problem` then says what it has.
    temperature: float | None
    hour: int | None
    problem: str = ""


def read_weather(table: Table, cameras: Collection[int]) -> dict[tuple[int, str], Weather]:
    """The rows of `cameras` by camera and file name. Raises UserError at a cell that is not a number."""
    columns = ["CamId", "Filename", "TempM", *["Hour"] * table.has("Hour")]
    rows: dict[tuple[int, str], Weather] = {}

    def number(line: int, column: str, cell: str) -> float:
        try:
            return math.nan if cell.lower() in _BLANKS else float(cell)
        except ValueError:
            raise table.error(line, f"{column} is {cell!r}, which is not a number like -12.5") from None

    for line, (camera_cell, name, degrees, *hour_cell) in table.rows(columns):
        if not (camera := number(line, "CamId", camera_cell)).is_integer():
            raise table.error(line, f"CamId is {camera_cell!r}, which is not a camera's number")
        if camera not in cameras:
            continue
        hour = number(line, "Hour", hour_cell[0]) if hour_cell else math.nan
        weather = Weather(
            temperature := number(line, "TempM", degrees), int(hour) if 0 <= hour < 24 else None
        )
        if not abs(temperature) < _MOST_DEGREES:
            weather = weather._replace(temperature=None, problem=f"TempM is {degrees or 'blank'}")
        earlier = rows.setdefault((int(camera), name), weather)
        if earlier.temperature != weather.temperature:
            rows[int(camera), name] = weather._replace(temperature=None, problem="its rows disagree")
    return rows
