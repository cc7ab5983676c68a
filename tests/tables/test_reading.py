"""Text files as people save them give the same table as a clean one."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from jaxmodels.errors import InputError
from jaxmodels.tables import delimited, grid
from jaxmodels.tables.files import read_text
from jaxmodels.tables.reading import read_table

CASES = Path(__file__).parents[1] / "cases"
CLEAN = (CASES / "clean.csv").read_text()
HEADER, *ROWS = CLEAN.splitlines()
EXPECTED = pd.read_csv(CASES / "clean.csv", dtype={"oven": float})
nan = np.nan


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("tables") / "data.csv"

    def read(content, **options):
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_table(path, **options)

    return read


def lines(*rows):
    return "\n".join(rows) + "\n"


def each(change):
    return lines(*map(change, [HEADER, *ROWS]))


SAME_TABLE = {
    "tabs": CLEAN.replace(",", "\t"),
    "aligned with tabs": CLEAN.replace(",", "\t\t").replace("bentonite\t", "bentonite"),
    "pipes": CLEAN.replace(",", "|"),
    "spaces": CLEAN.replace(",", " "),
    "aligned": each(lambda row: "".join(cell.rjust(12) for cell in row.split(","))),
    "spaces and decimal commas": CLEAN.replace(",", "  ").replace(".", ","),
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "quoted decimal commas": each(lambda row: ",".join(f'"{cell.replace(".", ",")}"' for cell in row.split(","))),
    "space before quotes": each(lambda row: ", ".join(f'"{cell}"' for cell in row.split(","))),
    "markdown": lines("```", *(f"| {row} |".replace(",", " | ") for row in [HEADER, "---,---,---,---", *ROWS]), "```"),
    "sep line": "sep=;\n" + CLEAN.replace(",", ";"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "double spaced": CLEAN.replace("\n", "\n\n"),
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "title": "Drying trials, March\n\n" + CLEAN,
    "settings": "Operator,Ann\nLoad,5\nSpeed,2\nDate,2024-03-01\n" + CLEAN,
    "wide settings": "Operator:,Ann,Date:,today\n\n" + CLEAN,
    "comments": lines("# made, by, hand, today", HEADER, *ROWS[:5], "# oven repaired", *ROWS[5:], "# end"),
    "commented header": "# " + CLEAN.replace(",", " "),
    "long preamble": "Some setting: 4\n" * 120 + CLEAN,
    "group names": "Inputs,,,Output\n" + CLEAN,
    "full group names": "Input,Input,Input,Output\n" + CLEAN,
    "name in the upper row": lines("clay,Firing,,strength", ",oven,hold,", *ROWS),
    "units": lines(HEADER, "-,[°C],[h],[MPa]", *ROWS),
    "unknown units": lines(HEADER, ",notches,shifts,bricks", *ROWS),
    "no units": lines(HEADER, ",-,-,-", *ROWS),
    "offset": ",,,,,\n" + each(lambda row: f",,{row},,"),
    "empty column": each(lambda row: row.replace(",", ",,", 1)),
    "trailing separators": lines(HEADER, *(row + "," for row in ROWS)),
    "repeated header": lines(HEADER, ",°C,h,MPa", *ROWS[:9], "", "Second batch", HEADER, ",°C,h,MPa", *ROWS[9:]),
    "total": CLEAN + "Total,2250,120.1,1300\n",
    "statistics": CLEAN + "\nMean,62.5,3.3,37.1\nSD,17,1.6,7\nn,36,36,36\n\nMeasured by Ann, in March\n",
    "subtotal": lines(HEADER, *ROWS[:2], "Mean,47.5,1.4,29.88", *ROWS[2:]),
    "footnote": CLEAN + "* dried overnight\n",
    "second table": CLEAN + "\nkiln,width,depth,height\nA,1,2,3\n",
    "pandas index": EXPECTED.to_csv(),
    "r row names": lines(HEADER, *(f"{at + 1},{row}" for at, row in enumerate(ROWS))).replace(",", " "),
    "units in cells": lines(HEADER, *("{},{} °C,{}h,{} N/mm²".format(*row.split(",")) for row in ROWS)),
}


@pytest.mark.parametrize("wanted", [(), ["strength"]])
@pytest.mark.parametrize("form", SAME_TABLE)
@pytest.mark.parametrize("bulk", [False, True])
def test_same_table(read, monkeypatch, form, wanted, bulk):
    if bulk:
        monkeypatch.setattr(delimited, "_BULK_CHARACTERS", 0)
    pd.testing.assert_frame_equal(read(SAME_TABLE[form], wanted=wanted).frame, EXPECTED, check_exact=True)


def test_lab_sheet():
    table = read_table(CASES / "lab_sheet.csv")
    pd.testing.assert_frame_equal(table.frame, EXPECTED, check_exact=True)
    assert table.units == {"oven": "°C", "hold": "h", "strength": "MPa"}
    assert (table.lines[0], table.written["strength"][0]) == (5, "27,35")
    assert table.notes[0] == "Skipped text above the header: line 1."


def test_odd_text_stays_text():
    table = read_table(CASES / "odd_text.csv")
    assert set(table.frame["clay"]) == {"=1+1", '<b>"Na" & Ca</b>', "None"}
    assert list(table.frame)[1:3] == ["oven [°C] <max>", "hold, h (±0.1)"]


def test_gaps():
    table = read_table(CASES / "gaps.csv")
    assert list(table.lines[np.isnan(table.numbers("hold"))]) == [5, 11]
    assert list(table.lines[np.isnan(table.numbers("strength"))]) == [16, 22]
    assert "Column 'hold', line 5: 'n.d.' read as a gap." in table.notes


def test_table_of_text():
    table = read_table(CASES / "molecules.csv")
    assert table.frame.shape == (11, 2)
    assert table.frame["smiles"].fillna("gap").tolist()[8:10] == ["gap", "CCO"]


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        ("1.234,5|2.000|−3,5", [1234.5, 2000, -3.5]),
        ("1,234.5|2,000|1,00,000", [1234.5, 2000, 100000]),
        ("1 234,5|2\xa0000|1'500", [1234.5, 2000, 1500]),
        ("1,234|0,5", [1.234, 0.5]),
        ("1.234|2.500", [1.234, 2.5]),
        ("12%|7.5 %|0", [12, 7.5, 0]),
        ("TRUE|false|", [1, 0, nan]),
        ("$1.50|-$2|($3)", [1.5, -2, -3]),
        ("1,5E-3|2×10^3|1,0D+02|3·10⁻²|４", [0.0015, 2000, 100, 0.03, 4]),
        ("1|n.d.|NA|-|#N/A|inf|NaN", [1, nan, nan, nan, nan, nan, nan]),
    ],
)
def test_number_styles(read, cells, values):
    table = read(lines("x\ty", *(f"1\t{cell}" for cell in cells.split("|"))))
    np.testing.assert_array_equal(table.numbers("y"), values)


def test_style_is_decided_by_the_whole_file(read):
    assert read("x;y\n1,5;1.200\n2,5;950\n").numbers("y").tolist() == [1200, 950]
    assert read("x;y\n1.5;1.200\n2.5;950\n").numbers("y").tolist() == [1.2, 950]
    assert read("x;y\n1.5;1,200\n2.5;950\n").numbers("y").tolist() == [1200, 950]


@pytest.mark.parametrize(("cell", "point", "comma"), [("1,200", 1200, 1.2), ("1.200", 1.2, 1200)])
def test_ambiguous_numbers_need_the_option(read, cell, point, comma):
    text = f"x;y\n1;950\n2;{cell}\n"
    with pytest.raises(InputError, match=f"data.csv, line 3: '{cell}' in column 'y'.*--decimal"):
        read(text)
    assert [read(text, decimal=mark).numbers("y")[1] for mark in ".,"] == [point, comma]


@pytest.mark.parametrize("cell", ["2x.4", "about 3", "1.2.3", "3 kg", "broken"])
@pytest.mark.parametrize("at", [0, 7, 35])
def test_a_stray_cell_is_named(read, cell, at):
    rows = [f"S{row},{cell if row == at else row + 0.5}" for row in range(36)]
    table = read(lines("sample,y", *rows))
    assert np.flatnonzero(table.frame["y"].isna()).tolist() == [at]
    assert f"line {at + 2}: '{cell}'" in table.notes[0]
    with pytest.raises(InputError, match=f"data.csv, line {at + 2}: '{cell}' in column 'y' is not a number"):
        table.numbers("y")


@pytest.mark.parametrize(
    "labels",
    ["2024-01-05|2024-02-06", "01.02.2024|03.02.2024", "10:30|11:45", "1A|2B|3C", "NA|EU|NA", "#1|#2", "Si|N|Se"],
)
def test_labels_stay_text(read, labels):
    table = read(lines("label,y", *(f"{label},{at}" for at, label in enumerate(labels.split("|")))))
    assert table.frame["label"].tolist() == labels.split("|")


def test_a_category_may_be_called_total(read):
    assert len(read("repair,y\nPartial,1\nTotal,5\nPartial,2\nTotal,7\n").frame) == 4


@pytest.mark.parametrize(
    ("text", "columns"),
    [
        ("strength\n27,35\n3,5\n", {"strength": [27.35, 3.5]}),
        ("Tensile strength\n27.5\n3\n", {"Tensile strength": [27.5, 3]}),
        ("name\nnylon 6\npoly(1,2-diol)\nPET\nPP\n", {"name": ["nylon 6", "poly(1,2-diol)", "PET", "PP"]}),
        ("x,y\n1,2\n", {"x": [1], "y": [2]}),
        ("m,g\nkg,N\n1,2\n3,4\n", {"m": [1, 3], "g": [2, 4]}),
        ("Operator,Ann\nLoad,5\n\nx,y\n1,2\n3,4\n", {"x": [1, 3], "y": [2, 4]}),
        ("x,x,,x (2)\n1,2,3,4\n", {"x": [1], "x (3)": [2], "column 3": [3], "x (2)": [4]}),
        ("400,410,420,fat\n3,1,2,9\n4,2,3,8\n", {"400": [3, 4], "410": [1, 2], "420": [2, 3], "fat": [9, 8]}),
        ("id,1,2,3\nA,3,1,2\nB,4,2,3\n", {"id": ["A", "B"], "1": [3, 4], "2": [1, 2], "3": [2, 3]}),
        (
            "oven temp  clay type\n40  red clay\n55  white\n",
            {"oven temp": [40, 55], "clay type": ["red clay", "white"]},
        ),
        ("clay,y\nca\u0301l,1\ncál,2\n", {"clay": ["cál", "cál"], "y": [1, 2]}),
    ],
)
def test_small_tables(read, text, columns):
    assert read(text).frame.to_dict("list") == columns


def test_lines_count_breaks_inside_quotes(read):
    table = read('"oven\n(°C)",note\n1,"two\nlines"\n\n2,b\n')
    assert table.frame.to_dict("list") == {"oven (°C)": [1, 2], "note": ["two\nlines", "b"]}
    assert table.lines.tolist() == [3, 6]


def test_columns_by_name_and_as_labels(read):
    table = read("Oven Temp,batch,region,code\n1,1.0,NA,007\n2,,NA,8\n")
    assert table.column(" oven  temp") == "Oven Temp"
    assert table.text("batch").fillna("gap").tolist() == ["1", "gap"]
    assert table.text("region").tolist() == ["NA", "NA"]
    assert table.text("code").tolist() == ["007", "8"]
    with pytest.raises(InputError, match=r"data\.csv has no column 'bach'\. Did you mean 'batch'"):
        table.column("bach")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        (" \n\n", "is empty"),
        (",,\n,,\n", "is empty"),
        (bytes(range(256)), "not a text file"),
        (CLEAN.encode("utf-16-le"), "not a text file"),
        (HEADER, "header on line 1 but no data"),
        ("1,2,3\n4,5,6\n", "line 1: the data start here with no header"),
        (lines(*ROWS), "line 1: the data start here with no header"),
        (lines("Trials", *ROWS), "line 2: the data start here with no header"),
        (lines(HEADER, *ROWS[:3], "illite,40,1,5,27.3", *ROWS[3:]), "line 5 has 5 values"),
        (lines(HEADER, *ROWS[:3], '"illite,40,1,27.3', *ROWS[3:]), "line 5: a quotation mark"),
        ("x y z\n1 2 3\n4   6\n7 8 9\n", "line 3 has 2 values"),
        (b"PK\x03\x04 cut short", "damaged"),
        (b"PAR1\0 cut short", "damaged"),
        ("<html><table>", "HTML"),
    ],
)
def test_refusals(read, content, message):
    with pytest.raises(InputError, match=f"data.csv.*{message}"):
        read(content)


def test_missing_file_and_folder(tmp_path):
    with pytest.raises(InputError, match="does not exist"):
        read_table(tmp_path / "absent.csv")
    with pytest.raises(InputError, match="is a folder"):
        read_text(tmp_path)


@pytest.mark.parametrize(("limit", "most"), [("ROWS", 35), ("COLUMNS", 3), ("CELLS", 143)])
def test_limits(read, monkeypatch, limit, most):
    monkeypatch.setattr(grid, f"MAX_{limit}", most)
    with pytest.raises(InputError, match=f"limit of {most} {limit.lower()}"):
        read(CLEAN)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("text", ["T °C,y", "µm", "ä", "±0.1,m²"])
def test_short_text_in_any_encoding(tmp_path, text, encoding):
    (tmp_path / "short.txt").write_text(text, encoding=encoding)
    assert read_text(tmp_path / "short.txt") == text


HEADERS = {
    "cp1252": [
        "T (°C),size (µm),sd ±",
        "area m²,V (m³),rho g/cm³",
        "Temp./°C,DSC/(µV/mg),c (µg/L)",
        "Young’s modulus,E’,E’’",
        "café,Prüfung,année",
        "Größe,año,l’épaisseur",
    ],
    "cp1251": ["Температура °C,Время,Прочность", "t мин,m мг,y", "x,y,МАССА"],
    "cp1253": ["Δείγμα,Μάζα,y"],
    "cp932": ["温度(℃),時間,引張強さ", "x,y,強度", "サンプル,収率①,y"],
}


@pytest.mark.parametrize("rows", [2, 3000])
@pytest.mark.parametrize(("code_page", "header"), [(page, header) for page in HEADERS for header in HEADERS[page]])
def test_a_header_is_not_outweighed_by_its_rows(read, code_page, header, rows):
    text = lines(f"clay,{header}", *(f"red kaolin,{row},{row / 8},{row % 7}" for row in range(rows)))
    for encoding in (code_page, "utf-8", "utf-8-sig", "utf-16", "utf-32"):
        assert list(read(text.encode(encoding)).frame) == ["clay", *header.split(",")]


@pytest.mark.parametrize(
    ("encoding", "label"), [("utf-8", "5 µm"), ("cp1252", "grès"), ("cp1251", "бентонит"), ("cp932", "ベントナイト")]
)
def test_the_first_label_that_is_not_ascii_may_come_late(read, encoding, label):
    text = "clay,y\n" + "kaolin,27.35\n" * 200_000 + f"{label},1\n"
    assert read(text.encode(encoding)).frame["clay"].iloc[-1] == label


@pytest.mark.parametrize("encoding", ["utf-8", "cp932"])
@pytest.mark.parametrize("shift", range(3))
def test_a_long_file_of_wide_characters(tmp_path, encoding, shift):
    text = " " * shift + "温度と時間と引張強さのサンプル\n" * 10_000
    (tmp_path / "long.txt").write_text(text, encoding=encoding)
    assert read_text(tmp_path / "long.txt") == text


def test_reading_imports_no_learning_library():
    code = "import sys, jaxmodels.tables.reading; sys.exit(bool({'jax', 'sklearn'} & set(sys.modules)))"
    subprocess.run([sys.executable, "-c", code], check=True)


FLOATS = st.floats(-1e100, 1e100)


@settings(derandomize=True, deadline=None, max_examples=60, database=None)
@given(st.lists(st.tuples(FLOATS, FLOATS), max_size=8), st.sampled_from([",.", "\t.", " .", ";.", ";,", "\t,", " ,"]))
def test_floats_read_back_exactly(read, rows, style):
    rows = [(0.5, 0.25), *rows]
    text = lines(f"x{style[0]}y", *(style[0].join(repr(value).replace(".", style[1]) for value in row) for row in rows))
    np.testing.assert_array_equal(read(text).frame, rows)


@settings(derandomize=True, deadline=None, max_examples=200, database=None)
@given(
    st.lists(st.sampled_from([*'ab12.,,;\t\n\n\n "#-%\\°', "Total", "NA", "1.200", "\\E"]), max_size=30).map("".join)
)
def test_any_text_gives_a_table_or_one_line(read, text):
    try:
        table = read(text)
    except InputError as error:
        assert "\n" not in str(error)
    else:
        assert table.frame.columns.is_unique
        assert table.written.shape == table.frame.shape == (len(table.lines), table.frame.shape[1])
