"""What laboratories put in their sheets beside plain numbers."""

import numpy as np
import pandas as pd
import pytest

from jaxmodels.errors import InputError
from jaxmodels.tables.dataset import prepare
from jaxmodels.tables.quantities import days, in_unit, is_dates
from jaxmodels.tables.reading import from_frame, read_table
from jaxmodels.tabular.spec import SweepSpec

nan = np.nan


@pytest.fixture
def read(tmp_path):
    def call(*lines, **options):
        (tmp_path / "t.csv").write_text("\n".join(lines) + "\n", encoding="utf-8")
        return read_table(tmp_path / "t.csv", **options)

    return call


def understood(table, target="y", **options):
    table = from_frame(table) if isinstance(table, pd.DataFrame) else table
    return prepare(table, SweepSpec(target=[target], **options))


def inputs(table, target="y", **options):
    return [column.name for column in understood(table, target, **options).inputs]


@pytest.fixture
def sheet():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"oven": rng.uniform(40, 100, 40).round(1), "hold": rng.uniform(1, 5, 40).round(1)})
    return table, (0.3 * table["oven"] + 3 * table["hold"]).to_numpy(), lambda: rng.normal(size=40).round(2)


@pytest.mark.parametrize(
    ("header", "names"),
    [
        (
            ["Process,,Tensile,,Flexural,", "Oven,Hold,Mean,SD,Mean,SD"],
            "Tensile Mean|Tensile SD|Flexural Mean|Flexural SD",
        ),
        (["Oven,Hold,Tensile,,Flexural,", ",,Mean,SD,Mean,SD"], "Tensile Mean|Tensile SD|Flexural Mean|Flexural SD"),
        (["Oven,Hold,A,A,B,B", "°C,h,dry,wet,dry,wet"], "A dry|A wet|B dry|B wet"),
        (["Oven,Hold,Strength,,,", ",,1,2,3,Mean"], "Strength 1|Strength 2|Strength 3|Strength Mean"),
        (["Trials of May,,,,,", "Oven,Hold,a,b,Mean,SD"], "a|b|Mean|SD"),
        (["Set,,Measured,,,", "Oven,Hold,a,b,c,d"], "a|b|c|d"),
    ],
)
def test_two_header_rows(read, header, names):
    table = read(*header, *(f"{70 + row},{row}.5,31.{row},0.9,67.{row},0.2" for row in range(9)))
    assert list(table.frame) == ["Oven", "Hold", *names.split("|")]
    assert table.numbers("Oven").tolist() == list(range(70, 79))


def test_a_column_may_be_called_with_its_group(cases):
    table = read_table(cases / "tables" / "two_headers.csv")
    assert table.column("Process Oven") == "Oven" and not table.notes
    assert inputs(table, "Tensile Mean") == inputs(table, "Flexural Mean") == ["Oven", "Hold"]


@pytest.mark.parametrize(
    ("units", "expected"),
    [
        ("            °C              min", {"temp": "°C", "time": "min"}),
        ("                            min", {"time": "min"}),
        ("°C min", {}),
    ],
)
def test_a_short_row_of_units_never_slides(read, units, expected):
    rows = [f"{row + 3.5:>6} {row + 70:>7} {7.1:>7} {row + 20:>8}" for row in range(9)]
    assert read("  dose    temp      pH     time", units, *rows).units == expected


def test_a_header_may_be_a_comment(read):
    table = read("# Time (s),Temperature (K),Mass (g)", *(f"{row},{300 + row},5.000" for row in range(9)))
    assert table.numbers("Mass (g)").tolist() == [5] * 9


@pytest.mark.parametrize(
    ("heading", "cells", "values", "unit"),
    [
        ("time", "30 min;1 h;45 min;90 s", [30, 60, 45, 1.5], "min"),
        ("time (min)", "30;1 h;45;20", [30, 60, 45, 20], "min"),
        ("time (min)", "1 h;2 h;3 h;4 h", [1, 2, 3, 4], "h"),
        ("iron", "<0.1;0,5;< 0,2;>2", [0.05, 0.5, 0.1, 2], ""),
        ("iron", "<LOD;0.5;BDL;~3", [0, 0.5, 0, 3], ""),
        ("load", "27 ± 2 MPa;31 MPa;29+/-1.5 MPa;30 MPa", [27, 31, 29, 30], "MPa"),
        ("oven", "70;-999;80;-999.0", [70, nan, 80, nan], ""),
        ("oven", "70;75;80;85;90;9999", [70, 75, 80, 85, 90, nan], ""),
        ("oven", "70;-999;80;-999.9;-9999", [70, nan, 80, nan, nan], ""),
        ("enthalpy", "-800;-999;-950;-700", [-800, -999, -950, -700], ""),
        ("seconds", "100;300;500;700;900;999", [100, 300, 500, 700, 900, 999], ""),
    ],
)
def test_cells(read, heading, cells, values, unit):
    table = read(f"name;{heading}", *(f"s{row};{cell}" for row, cell in enumerate(cells.split(";"))))
    np.testing.assert_allclose(table.numbers(heading), values)
    assert table.unit(heading) == unit


def test_sentinels_are_named_in_files_and_frames(cases):
    path = cases / "tables" / "sentinel.csv"
    for table in (read_table(path), from_frame(pd.read_csv(path))):
        assert table.frame["oven"].isna().sum() == 3 and "'-999' read as a gap" in table.notes[0]


@pytest.mark.parametrize("cells", ["<5 >5 <5 >5", "1 2 3 1 2 3 1 2 3 1 2 3 4b 4b"])
def test_classes_and_grades_are_labels(read, cells):
    assert read("grade,y", *(f"{cell},1.5" for cell in cells.split())).frame["grade"].tolist() == cells.split()


@pytest.mark.parametrize(("low", "limit", "expected"), [(0.1, "<0.1", 0.05), (18, "<18", 18)])
def test_a_target_below_a_limit(read, low, limit, expected):
    table = read("x,y", f"0.5,{limit}", *(f"{row**2},{low + row}" for row in range(1, 12)))
    assert understood(table).targets["y"][0] == expected
    tested = prepare(table, SweepSpec(target=["y"]), test=read("x,y", f"0.7,{limit}", "2,20", "3,21"))
    assert tested.targets["y"][-3:].tolist() == [expected, 20, 21]


@pytest.mark.parametrize("form", ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%y", "%d.%m.%Y", "%d-%b-%y", "%B %d, %Y", "%Y%m%d"])
def test_dates_however_spelled(sheet, form):
    table, y, _ = sheet
    dates = pd.Series(pd.date_range("2025-03-01", periods=10, freq="9D").repeat(4))
    table = from_frame(table.assign(made=dates.dt.strftime(form), y=y))
    assert days(table, "made")[[0, -1]].tolist() == [20148, 20229]
    dataset = understood(table)
    assert inputs(table) == ["oven", "hold"] and "it holds dates" in dataset.notes[0] and dataset.order.column == "made"
    assert understood(table, inputs="made,oven").x[0, 0] == 20148


def test_dates_in_doubt_are_refused_and_other_things_are_not_dates():
    table = from_frame(
        pd.DataFrame({"day": ["04/08/2025", "05/08/2025"], "mix": ["1-2-4", "1-3-6"], "n": [12345678, 2e7]})
    )
    with pytest.raises(InputError, match="day or its month first"):
        days(table, "day")
    assert not is_dates(table, "mix") and not is_dates(table, "n")


@pytest.mark.parametrize(
    ("heading", "cell", "minutes"),
    [
        ("t", "1:30:00", 90),
        ("t (mm:ss)", "1:30", 1.5),
        ("t (h)", "1:30", 90),
        ("t", "1 h 13 min", 73),
        ("t", "1 day, 0:30:00", 1470),
    ],
)
def test_clock_times(heading, cell, minutes):
    assert in_unit(from_frame(pd.DataFrame({heading: [cell]})), heading, "min").tolist() == [minutes]


def test_a_short_clock_time_needs_its_unit():
    with pytest.raises(InputError, match=r"Put \(h:mm\) or \(mm:ss\)"):
        in_unit(from_frame(pd.DataFrame({"t": ["1:30"]})), "t", "min")


@pytest.mark.parametrize(
    "names",
    ["y_1 y_2 y_3 y_mean y_sd", "R1 R2 R3 Mean SD", "left middle right y std", "y1 y2 y3 y y_err"],
)
def test_replicates_are_not_inputs(sheet, names):
    table, y, noise = sheet
    *replicates, mean, sd = names.split()
    measured = pd.DataFrame({name: (y + noise()).round(2) for name in replicates})
    table = table.join(measured).assign(**{mean: measured.mean(axis=1).round(2), sd: measured.std(axis=1).round(2)})
    assert inputs(table, mean) == ["oven", "hold"]
    assert inputs(table, mean, inputs=replicates) == replicates


def test_other_responses_are_not_inputs(sheet):
    table, y, noise = sheet
    table = table.assign(modulus=(y + 3 * noise()).round(1), strength=y + noise(), elongation=noise() + 9)
    assert inputs(table, "strength") == ["oven", "hold"]


def test_true_inputs_that_look_like_results_stay(sheet):
    table, y, noise = sheet
    given = table.assign(fibre_modulus=70 + 5 * noise(), strength_28=y + noise(), humidity=50 + 5 * noise())
    assert inputs(given, "strength_28") == ["oven", "hold", "fibre_modulus", "humidity"]
    numbered = pd.DataFrame({f"x{number}": noise() for number in range(1, 5)})
    assert inputs(numbered.assign(x5=numbered["x1"] ** 2 + noise()), "x5") == list(numbered)


def test_codes(read, sheet):
    _, y, _ = sheet
    rows = [f"{7 * row**2:06},{['1.1', '1.10', '2'][row % 3]},{row % 7},{y[row]}" for row in range(40)]
    found = understood(read("tag,grade,hold,y", *rows, labels=["grade"]), categorical="grade")
    assert [column.name for column in found.inputs] == ["grade", "hold"]
    assert found.inputs[0].levels == ("1.1", "1.10", "2")


def test_identifiers_are_never_numbers_with_marks(read):
    table = read("Sample ID;y", "1.001;2,5", "1.010;3,5", "1.1;1", "1.10;2")
    assert table.frame["Sample ID"].tolist() == ["1.001", "1.010", "1.1", "1.10"] and not table.notes
