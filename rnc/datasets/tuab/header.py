"""An EDF file's header, read from its bytes: MNE does not expose the age that the corpus writes there."""

import math
import re
from dataclasses import dataclass
from datetime import datetime
from typing import IO, Self

_FIXED_BYTES = 256
_RECORD_COUNT = slice(236, 244)


@dataclass(frozen=True)
class Header:
    raw: bytes
    # As the file states it, so 999 stays 999.
    age: float | None
    records: int
    record_seconds: float
    # One of each per signal.
    labels: tuple[str, ...]
    units: tuple[str, ...]
    steps_per_record: tuple[int, ...]

    @classmethod
    def read(cls, file: IO[bytes], size: int) -> Self:
        """Leaves `file`, of `size` bytes, at the first record.

        Raises ValueError unless it begins with an EDF header, and EOFError if it is cut short.
        """
        raw = file.read(_FIXED_BYTES)
        if raw[:8].strip() != b"0" or not raw[252:].strip().isdigit():
            raise ValueError("it does not begin with an EDF header")
        signals = int(raw[252:])
        raw += file.read(_FIXED_BYTES * signals)
        if len(raw) < _FIXED_BYTES * (1 + signals):
            raise EOFError("it ends inside its header")

        def column(bytes_before: int, width: int) -> tuple[str, ...]:
            start = _FIXED_BYTES + bytes_before * signals
            return tuple(_text(raw[start + i * width :][:width]) for i in range(signals))

        steps, record_seconds = tuple(map(int, column(216, 8))), float(_text(raw[244:252]))
        if sum(steps) <= 0 or not 0 < record_seconds < math.inf:
            raise ValueError("its records are empty")
        stated, held = int(_text(raw[_RECORD_COUNT])), (size - len(raw)) // (2 * sum(steps))
        if held < stated:
            raise EOFError(f"it holds {held} of {stated} records")
        return cls(
            raw=raw,
            age=_age(_text(raw[8:88]), _text(raw[88:168])),
            # A recorder that was not stopped leaves -1.
            records=held if stated < 0 else stated,
            record_seconds=record_seconds,
            labels=column(0, 16),
            units=column(96, 8),
            steps_per_record=steps,
        )

    @property
    def seconds(self) -> float:
        return self.records * self.record_seconds

    def excerpt(self, file: IO[bytes], seconds: float | None) -> bytes:
        """An EDF file of the records that cover the first `seconds`, from a file at its first record."""
        records = min(self.records, math.ceil(seconds / self.record_seconds)) if seconds else self.records
        header = bytearray(self.raw)
        header[_RECORD_COUNT] = b"%-8d" % records
        # Some of the corpus's dates are junk, and nothing here needs them.
        header[8:184] = b"X X X X".ljust(80) + b"Startdate X X X X".ljust(80) + b"01.01.8500.00.00"
        return bytes(header) + file.read(records * 2 * sum(self.steps_per_record))


def _text(field: bytes) -> str:
    return field.decode("latin-1").strip(" \0")


def _age(patient: str, recording: str) -> float | None:
    if stated := re.search(r"\bAge:\s*(\d+(?:\.\d+)?)(?!\S)", patient):
        return float(stated[1])
    try:
        code, _, born, name, *_ = patient.split()
        birth, start = (datetime.strptime(day, "%d-%b-%Y") for day in (born, recording.split()[1]))
    except (ValueError, IndexError):
        return None
    # The corpus repeats the patient's code as the name. Its dates are blurred, so they give no age.
    if code == name != "X":
        return None
    return start.year - birth.year - ((start.month, start.day) < (birth.month, birth.day))
