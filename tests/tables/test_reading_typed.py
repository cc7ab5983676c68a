"""Sources whose cells have types: workbooks, Parquet files and data frames."""

import datetime
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest

from jaxmodels.errors import InputError
from jaxmodels.tables.reading import from_frame, read_table

CLEAN = read_table(Path(__file__).parents[1] / "cases" / "clean.csv").frame
CLEAN_ROWS = [list(CLEAN), *CLEAN.to_numpy().tolist()]


def workbook(folder, merge=None, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
        if merge:
            sheet.merge_cells(merge)
    book.save(folder / "book.xlsx")
    return folder / "book.xlsx"


def test_table_away_from_the_corner(tmp_path):
    rows = [[], ["Trials"], [], *([None, None, *row] for row in [*CLEAN_ROWS, ["Mean", 62.5, 3.3, 37]])]
    table = read_table(workbook(tmp_path, notes=[["Read me first"], ["Dried overnight"]], empty=[], data=rows))
    pd.testing.assert_frame_equal(table.frame, CLEAN, check_exact=True)
    assert table.lines[0] == 5
    assert table.source == "book.xlsx (sheet 'data')"


def test_choosing_a_sheet(tmp_path):
    path = workbook(tmp_path, kilns=[["kiln", "size"], [1, 2]], march=CLEAN_ROWS, april=CLEAN_ROWS[:4])
    table = read_table(path, wanted=["Strength"])
    assert len(table.frame) == 36
    assert table.notes == ("Read sheet 'march'; --sheet chooses another: 'april'.",)
    assert len(read_table(path, sheet="April").frame) == len(read_table(path, sheet="3").frame) == 3
    with pytest.raises(InputError, match="no sheet 'apirl'\\. Did you mean 'april'"):
        read_table(path, sheet="apirl")


def test_typed_cells(tmp_path):
    day = datetime.datetime(2024, 3, 1)
    rows = [["clay", "day", "y"], ["red", day, 1.234], [None, day, "2,5"], ["white", day, "#DIV/0!"]]
    table = read_table(workbook(tmp_path, merge="A2:A3", data=rows))
    assert table.frame["clay"].tolist() == ["red", "red", "white"]
    assert table.frame["day"][0] == "2024-03-01"
    np.testing.assert_array_equal(table.numbers("y"), [1.234, 2.5, np.nan])


def test_content_decides_the_format(tmp_path):
    CLEAN.to_csv(tmp_path / "text.xls", sep="\t", index=False)
    CLEAN.set_index("clay").to_parquet(tmp_path / "table.dat")
    for name in ("text.xls", "table.dat"):
        pd.testing.assert_frame_equal(read_table(tmp_path / name).frame, CLEAN, check_exact=True)


def test_from_frame():
    frame = pd.DataFrame(
        {
            "flag": [True, False, True],
            "count": pd.array([1, None, 3], dtype="Int64"),
            "grade": pd.Categorical([1, 2, None]),
            "mixed": [1, "2.5", None],
            "name": [" NA ", "b", ""],
            "day": pd.to_datetime(["2024-03-01", None, "2024-03-02"]),
            7: [0.1, np.inf, 1e-300],
        },
        index=[9, 9, 2],
    )
    table = from_frame(frame)
    expected = {
        "flag": [1.0, 0, 1],
        "count": [1, np.nan, 3],
        "grade": ["1", "2", None],
        "mixed": [1, 2.5, np.nan],
        "name": ["NA", "b", None],
        "day": ["2024-03-01", None, "2024-03-02"],
        "7": [0.1, np.nan, 1e-300],
    }
    pd.testing.assert_frame_equal(table.frame, pd.DataFrame(expected), check_exact=True)
    assert frame[7].iloc[1] == np.inf
    assert table.notes == ("Infinite values read as gaps: line 2.",)
    with pytest.raises(InputError, match="the data, line 2: 'b' in column 'name' is not a number"):
        table.numbers("name")


def test_empty_frame():
    with pytest.raises(InputError, match="no rows"):
        from_frame(CLEAN[:0])
