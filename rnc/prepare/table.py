"""The CSV files that come with a dataset."""

import csv
import io
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

from pydantic import BaseModel

from rnc.download.addresses import is_address
from rnc.download.side_files import side_files
from rnc.errors import UserError
from rnc.prepare.archive import Files
from rnc.prepare.member import Member


@dataclass(frozen=True)
class Table:
    name: str
    member: Member

    def rows(self, columns: Sequence[str]) -> Iterator[tuple[int, list[str]]]:
        """Each row's line number and its cells in `columns`. Raises UserError if the file is malformed."""
        lines = self._lines()
        header = _header(lines)
        if missing := [column for column in columns if len(_places(header, column)) != 1]:
            raise UserError(
                f"{self.name} must be a UTF-8 CSV file whose first line names {', '.join(missing)} "
                f"once, but that line starts {','.join(header)[:80]!r}."
            )
        places = [_places(header, column)[0] for column in columns]
        line, cells = 1, header
        for line, cells in lines:
            if any(cells[len(header) :]):
                raise self.error(line, f"it has {len(cells)} cells and the header has {len(header)}")
            yield line, [cells[place].strip() if place < len(cells) else "" for place in places]
        # Writers may leave off a row's empty cells, but a short last row is how a cut file ends.
        if len(cells) < len(header):
            raise self.error(line, f"it has {len(cells)} cells of {len(header)}, so the file seems cut short")

    def has(self, column: str) -> bool:
        return bool(_places(_header(self._lines()), column))

    def error(self, line: int, cause: str) -> UserError:
        return UserError(f"{self.name}, line {line}: {cause}. Correct that line or fetch the file again.")

    def _lines(self) -> Iterator[tuple[int, list[str]]]:
        # Stray bytes are expected in columns and in parts of names that nothing reads.
        with io.TextIOWrapper(self.member.open(), "utf-8-sig", "replace", newline="") as text:
            first = text.readline()
            reader = csv.reader(
                chain([first], text), delimiter=max(",;\t", key=first.count), skipinitialspace=True
            )
            try:
                for cells in reader:
                    if any(map(str.strip, cells)):
                        yield reader.line_num, cells
            except csv.Error as error:
                raise self.error(reader.line_num, str(error)) from error


def _header(lines: Iterator[tuple[int, list[str]]]) -> list[str]:
    return [cell.strip() for cell in next(lines, (0, []))[1]]


def _places(header: list[str], column: str) -> list[int]:
    """The exact spelling comes first: SkyFinder has both `Fog` and `fog`."""
    alike = [place for place, name in enumerate(header) if name.lower() == column.lower()]
    return [place for place in alike if header[place] == column] or alike


def side_table(files: Files, settings: BaseModel, key: str) -> Table:
    """The table that the setting `key` gives as a path or, where that is an address, the source's copy."""
    place, names = getattr(settings, key), side_files(settings)[key].names
    if not is_address(place):
        if not Path(place).is_file():
            raise UserError(f"`{key}` is {place!r}, which is not a file.")
        return Table(Path(place).name, Member(Path(place)))
    if not (name := files.find(*names)):
        raise UserError(
            f"{files.path} holds no {names[0]}. Run the download stage, or set `{key}` to a copy."
        )
    return Table(name, files.member(name))
