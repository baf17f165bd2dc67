"""A file as people save it gives the clean file's numbers, or a message."""

import os
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from rnc.datasets.table import sheet
from rnc.datasets.table.settings import Spelling
from rnc.errors import UserError


def csv(frame, **options):
    return frame.to_csv(index=False, **options)


def german(number):
    return f"{number:,.2f}".translate(str.maketrans(",.", ".,"))


SAVED = {
    "semicolons": lambda f: csv(f, sep=";", decimal=","),
    "quoted decimal commas": lambda f: csv(f, decimal=","),
    "thousands": lambda f: csv(f, float_format="{:,.2f}".format),
    "German thousands": lambda f: csv(f, sep=";", float_format=german),
    "currency": lambda f: csv(f, sep=";", float_format=lambda x: german(x).replace(".", "\u202f") + " €"),
    "byte-order mark": lambda f: csv(f).encode("utf-8-sig"),
    "UTF-16": lambda f: csv(f, sep="\t", lineterminator="\r\n").encode("utf-16"),
    "old Mac lines": lambda f: csv(f, lineterminator="\r"),
    "upper case": lambda f: csv(f).upper(),
    "mixed case": lambda f: csv(f.assign(city=f.city.where(f.index % 2 == 0, f.city.str.upper()))),
    "blank rows": lambda f: "\n" + csv(f).replace("\n", "\n,,\n\n"),
    "title": lambda f: "sep=;\nPrices, by area, city, and year\nTarget;price\n\n" + csv(f, sep=";"),
    "spaces": lambda f: csv(f).replace(",", " , ").replace("\n", " \n"),
    "trailing delimiters": lambda f: csv(f).replace("\n", ",,\n"),
    "index": lambda f: f.to_csv(),
    "joined files": lambda f: csv(f[:30]) + csv(f[30:]),
    "total": lambda f: csv(f) + "Total,,123456789\n",
    "summaries": lambda f: csv(f) + ",Total,123456789\n,Average,12345\n",
}


@pytest.mark.parametrize("how", SAVED)
def test_the_same_store(read, houses, how):
    store, clean = read(SAVED[how](houses))[0], read(houses)[0]
    assert store.labels[:, 0].tolist() == houses.price.tolist()
    assert store.rows[:, 0].tolist() == houses.area.astype("f4").tolist()
    cities = np.array(store.info.columns[1].categories)[store.rows[:, 1].astype(int)]
    assert cities.tolist() == houses.city.str.lower().tolist()
    assert store.indices("test").tolist() == clean.indices("test").tolist()


def with_line(frame, line, text):
    lines = csv(frame).splitlines()
    return "\n".join([*lines[: line - 1], text, *lines[line:]])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("12,Bern,cheap", "row 5, column 'price': 'cheap' is not a number"),
        ("12 m2,Bern,3", "row 5, column 'area': '12 m2' is not a number"),
        ("1e99,Bern,3", "row 5, column 'area': '1e99' is infinite or beyond"),
        ('"1,5",Bern,3', "row 5, column 'area': '1,5' does not fit the decimal mark"),
        ("1,5,Bern,3", "row 5: it has 4 cells, and the header has 3"),
        ("12,3", "row 5: it has 2 cells"),
        ('12,Bern,"3', "row 5: unexpected end of data"),
    ],
)
def test_a_faulty_row_is_named(read, houses, text, message):
    with pytest.raises(UserError, match=re.escape(f"data.csv, {message}")):
        read(with_line(houses, 5, text))


def test_a_faulty_file_is_named(read, houses):
    for content, message in [
        (b"", "no rows"),
        (b"PK\x03\x04....", "is a workbook"),
        (houses[:9], "9 rows with a target"),
        (houses.assign(price=3), "nothing to learn"),
        (houses.rename(columns={"price": "prices"}), "no column 'price'.*Did you mean 'prices'"),
        (houses.rename(columns={"city": "area"}), "more than one column named 'area'"),
    ]:
        with pytest.raises(UserError, match=f"data.csv.*{message}"):
            read(content)


def test_a_windows_code_page_must_be_named(read, houses):
    content = csv(houses.assign(city=["Bern"] * 3 + ["Zürich"] * 57)).encode("cp1252")
    with pytest.raises(UserError, match=r"row 5: this is not utf-8"):
        read(content)
    assert read(content, encoding="cp1252")[0].info.columns[1].categories == ("zürich", "bern")


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_a_byte_order_mark_outranks_a_named_encoding(read, houses, encoding):
    assert read(csv(houses).encode("utf-8-sig"), encoding=encoding)[0].info == read(houses)[0].info


def test_a_pipe_is_refused():
    ends = os.pipe()
    with os.fdopen(ends[0]), os.fdopen(ends[1], "w"), pytest.raises(UserError, match="is a folder or a pipe"):
        sheet.read_sheet(Path(f"/dev/fd/{ends[0]}"), ["price"], Spelling())


def test_brackets_make_a_number_negative(read, houses):
    store = read(houses.assign(price=houses.price.map("(${:,.1f})".format)))[0]
    assert store.labels[:, 0].tolist() == (-houses.price).tolist()


def test_one_stray_cell_does_not_make_thousands_of_decimals(read, houses):
    houses = houses.assign(price=[f"1.{n:03}" for n in range(60)], area=1, city=["3,5"] + ["Bern"] * 59)
    with pytest.raises(UserError, match="may have a decimal mark"):
        read(houses)


def test_a_mark_that_reads_both_ways_is_settled_by_the_file_or_the_user(read):
    rows = [f"1.{n:03};{n * 7 % 10}" for n in range(1, 30)]
    with pytest.raises(UserError, match=r"row 2, column 'price': '1.001' may have a decimal mark"):
        read("\n".join(["price;x", *rows]))
    assert read("\n".join(["price;x", *rows]), decimal=".")[0].labels[0, 0] == 1.001
    assert read("\n".join(["price;x", *rows]) + ",5")[0].labels[0, 0] == 1001


@pytest.mark.parametrize("form", ["%Y-%m-%d %H:%M", "%d.%m.%Y %H:%M", "%m/%d/%y %I:%M %p", "%d %b %Y %H:%M"])
def test_dates_count_in_seconds(read, houses, form):
    times = pd.Series(pd.date_range("2023-01-02", periods=60, freq="29h"))
    store = read(houses.assign(sold=times.dt.strftime(form)))[0]
    seconds = store.rows[:, 2].astype(float) + store.info.columns[2].origin
    assert seconds.tolist() == [time.timestamp() for time in times]


def test_dates_that_read_both_ways_need_the_user(read, houses):
    houses["sold"] = ["01/02/2024", "02/02/2024"] * 30
    with pytest.raises(UserError, match="row 2, column 'sold': '01/02/2024' may begin with the day or"):
        read(houses)
    assert np.ptp(read(houses, day_first=True)[0].rows[:, 2]) == 24 * 3600


@pytest.mark.parametrize("scale", [1e-12, 1e3])
def test_targets_keep_every_digit(read, houses, scale):
    houses["price"] *= scale
    assert read(houses)[0].labels[:, 0].tolist() == houses.price.tolist()


def test_empty_cells_work_and_rows_without_a_target_are_counted(read, houses):
    houses = houses.astype(object)
    houses.loc[[0, 1, 2], "area"] = ["", "N/A", "#DIV/0!"]
    houses.loc[[10, 11], "price"] = ["", "NaN"]
    store, account = read(houses)
    assert np.flatnonzero(np.isnan(store.rows[:, 0])).tolist() == [0, 1, 2]
    assert len(store) == 58
    assert "Left out 2 rows (no target), first row 12" in account.lines()


def test_a_file_beyond_a_limit_is_refused_before_its_rows_are_read(read):
    with pytest.raises(UserError, match="more than 5,000,000 rows"):
        read("x,price\n" + "faulty\n" * (sheet.MAX_ROWS + 2))
    with pytest.raises(UserError, match="more than 5,000 columns"):
        read("price," + ",".join(f"x{n}" for n in range(5000)) + "\nfaulty")
