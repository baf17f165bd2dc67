"""A column's cells as numbers, dates or categories."""

import re

import numpy as np
import pandas as pd

from rnc.datasets.table.sheet import Sheet, folded

_EMPTY = r"|n/?a|n\.a\.|<na>|-?nan|nat|null|none|missing|\\n|[?.–—]|-+|#(n/a|nv|div/0!|value!|num!|ref!)"  # noqa: RUF001
_PLAIN = r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?"
# By decimal mark. Thousands may be set apart by the other mark, a space or an apostrophe.
_NUMBER = {
    mark: rf"[+-]?(([0-9]+|[1-9][0-9]{{0,2}}([{other} '][0-9]{{3}})+)([{mark}][0-9]*)?|[{mark}][0-9]+)"
    r"([eE][+-]?[0-9]+)?%?"
    for mark, other in (".,", ",.")
}
_EITHER_MARK = r"[+-]?([0-9]+|[1-9][0-9]{0,2}\.[0-9]{3})"
_USUAL_MARK = {",": ".", ";": ","}
_TYPOGRAPHY = {
    "[\u00a0\u202f\u2009]": " ",
    "[\u2212\u2013]": "-",
    "\u2019": "'",
    r" ?[$€£¥] ?|^'": "",
    " %": "%",
    r"^\((.*)\)$": r"-\1",
}
_LARGEST = 1e30
_YEAR_FIRST = r"[0-9]{4}[-/.][0-9]{1,2}[-/.][0-9]{1,2}([ T].*)?"
_YEAR_LAST = r"([0-9]{1,2})[-/.]([0-9]{1,2})[-/.]([0-9]{4}|[0-9]{2})((?: .*)?)"
_MONTH = "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_MONTH_NAMED = rf"([0-9]{{1,2}}[- ]{_MONTH}|{_MONTH} [0-9]{{1,2}}),?[- ][0-9]{{2,4}}( .*)?"
_WHOLE = re.compile(r"(-?)0*([0-9]+)(?:[.,]0+)?")
_CELLS_OF_EVIDENCE = 10_000


def is_text(cells: pd.Series) -> bool:
    return cells.dtype.kind not in "iuf"


def is_empty(cells: pd.Series) -> np.ndarray:
    return _match(cells, _EMPTY) if is_text(cells) else cells.isna().to_numpy()


def is_number(cells: pd.Series) -> np.ndarray:
    cells = _plain_type(cells)
    return _match(cells, _NUMBER["."]) | _match(cells, _NUMBER[","])


def is_date(cells: pd.Series) -> np.ndarray:
    return _match(cells, _YEAR_FIRST) | _match(cells, _YEAR_LAST) | _match(cells, _MONTH_NAMED)


def numbers(sheet: Sheet, column: str, advice: str = "") -> np.ndarray:
    """float64, with NaN for an empty cell. Raises UserError for any other cell that is no number."""
    cells = sheet.cells[column]
    if not is_text(cells):
        values = cells.to_numpy(np.float64, na_value=np.nan)
    else:
        filled, values = ~is_empty(cells), np.full(len(cells), np.nan)
        text = cells[filled]
        is_plain = _match(text, _PLAIN).all() and not _match(text, _EITHER_MARK).all()
        if is_plain and sheet.spelling.decimal != ",":
            values[filled] = text.astype(np.float64)
        else:
            values[filled] = _spelled_numbers(sheet.only(filled), column, advice)
    if (huge := np.abs(values) > _LARGEST).any():
        raise sheet.error(column, huge, f"is infinite or beyond {_LARGEST:g}. Correct or empty the cell.")
    return values


def _spelled_numbers(sheet: Sheet, column: str, advice: str) -> np.ndarray:
    text = _plain_type(sheet.cells[column])
    fits = {mark: _match(text, pattern) for mark, pattern in _NUMBER.items()}
    if (faulty := ~(fits["."] | fits[","])).any():
        raise sheet.error(column, faulty, f"is not a number. Correct or empty the cell{advice}.")
    mark: str = sheet.spelling.decimal or ("," if fits[","].sum() > fits["."].sum() else ".")
    if not fits[mark].all():
        raise sheet.error(column, ~fits[mark], f"does not fit the decimal mark {mark!r}. Correct the cell.")
    if not sheet.spelling.decimal and (fits["."] & fits[","]).all() and _match(text, ".*[.,].*").any():
        mark = _mark_of_the_file(sheet, column)
    digits = text.str.replace(f"[^0-9eE+{mark}-]", "", regex=True).str.replace(",", ".")
    return digits.astype(np.float64).to_numpy() / np.where(text.str.endswith("%"), 100, 1)


def _mark_of_the_file(sheet: Sheet, column: str) -> str:
    """For a column in which every number reads both ways, as 1.234 does."""
    written = "," if _match(sheet.cells[column], ".*,.*").any() else "."
    sample = sheet.cells.head(1 + _CELLS_OF_EVIDENCE // sheet.cells.shape[1])
    cells = _plain_type(pd.Series(sample.to_numpy().ravel()).astype("str"))
    point, comma = (_match(cells, pattern) for pattern in _NUMBER.values())
    shown = {mark for mark, only in ((".", point & ~comma), (",", comma & ~point)) if only.any()}
    if len(shown) == 1:
        # One stray cell must not turn the delimiter's usual decimal mark into a thousands mark.
        if written in shown or written != _USUAL_MARK.get(sheet.delimiter):
            return shown.pop()
    elif sheet.delimiter != ";" and written == ".":
        return "."
    raise sheet.error(
        column,
        _match(sheet.cells[column], ".*[.,].*"),
        "may have a decimal mark or a thousands mark. Set `decimal` to '.' or ','.",
    )


def day_comes_first(sheet: Sheet, column: str, known: bool | None = None) -> bool | None:
    """Whether 01/02/2024 is in February, or None if the column has no such date. `known` settles a doubt."""
    cells = sheet.cells[column]
    if sheet.spelling.day_first is not None or not (written := _match(cells, _YEAR_LAST)).any():
        return sheet.spelling.day_first
    parts = cells[written].drop_duplicates().str.extract(_YEAR_LAST)
    first, second = parts[0].astype(int), parts[1].astype(int)
    if first.max() > 12 or second.max() > 12:
        return bool((first > 12).sum() >= (second > 12).sum())
    if _match(cells[written], r"[0-9]+\..*").all():
        return True
    if known is None:
        raise sheet.error(column, written, "may begin with the day or the month. Set `day_first`.")
    return known


def dates(sheet: Sheet, column: str, day_first: bool | None, advice: str = "") -> np.ndarray:
    """Seconds since 1970, with NaN for an empty cell. A time without a zone counts as UTC."""
    cells = sheet.cells[column].astype("string").fillna("")
    codes, text = pd.factorize(cells)
    given = pd.Series(text)
    given = given.where(is_date(given))
    order = r"\3-\2-\1\4" if day_first else r"\3-\1-\2\4"
    for century, decades in (("20", "0-6"), ("19", "7-9")):
        short_year = rf"^((?:[0-9]{{1,2}}[-/.]){{2}})([{decades}][0-9])( |$)"
        given = given.str.replace(short_year, rf"\g<1>{century}\2\3", regex=True)
    given = given.str.replace(f"^{_YEAR_LAST}$", order, regex=True)
    times = pd.to_datetime(given, format="ISO8601", utc=True, errors="coerce")
    # The general parser is a hundred times slower, and would swap an impossible month with the day.
    rest = given.where(times.isna() & ~_match(given.fillna(""), r"[0-9]{4}[-/.](1[3-9]|[2-9][0-9]).*"))
    slow = pd.to_datetime(rest, format="mixed", utc=True, errors="coerce")
    seconds = np.fmax(*((t - pd.Timestamp(0, tz="UTC")).dt.total_seconds().to_numpy() for t in (times, slow)))
    if (faulty := np.isnan(seconds[codes]) & ~is_empty(cells)).any():
        raise sheet.error(column, faulty, f"is not a date. Correct or empty the cell{advice}.")
    return seconds[codes]


def categories(cells: pd.Series) -> pd.Categorical:
    """Each cell in the one spelling that stands for all of its own: "Red " is "red", and "07.0" is "7"."""
    codes, distinct = pd.factorize(cells.mask(is_empty(cells)))
    spelled = np.array(texts := pd.Series(distinct).astype("str"), object)
    # Most ids need no change, and there may be millions.
    odd = ~_match(texts, "[1-9][0-9]*")
    spelled[odd] = [_one_spelling(folded(text)) for text in spelled[odd]]
    merged, names = pd.factorize(spelled)
    return pd.Categorical.from_codes(np.append(merged, -1)[codes], pd.Index(names, dtype=object))


def _one_spelling(text: str) -> str:
    match = _WHOLE.fullmatch(text)
    return match[1] + match[2] if match else {"false": "0", "true": "1"}.get(text, text)


def _plain_type(cells: pd.Series) -> pd.Series:
    if _match(cells, "[-+.,0-9eE]*").all():
        return cells
    for written, plain in _TYPOGRAPHY.items():
        cells = cells.str.replace(written, plain, regex=True)
    return cells


def _match(cells: pd.Series, pattern: str) -> np.ndarray:
    return cells.str.fullmatch(f"(?:{pattern})", case=False).to_numpy(bool)
