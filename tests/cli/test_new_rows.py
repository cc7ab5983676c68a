"""`predict` on rows whose names, units and codes are written otherwise than the training table's."""

import openpyxl
import pandas as pd
import pytest
import xlsxwriter

import jaxmodels as jm
from jaxmodels.errors import InputError
from jaxmodels.explain.optimum import optimize


@pytest.fixture(scope="module")
def fitted(cases, tmp_path_factory):
    def call(name, target, **options):
        out = tmp_path_factory.mktemp("run") / name
        return jm.sweep(cases / "tables" / f"{name}.csv", target, out, learners="gp,linear,quadratic", **options)

    return call


@pytest.fixture(scope="module")
def with_units(fitted):
    return fitted("units", "y")


def one(run, **cells):
    return run.predict(pd.DataFrame([cells])).iloc[0, 0]


@pytest.mark.parametrize(
    "cells",
    [
        {"conc": 8, "time": 30},
        {"conc": "8%", "time": "0.5 h"},
        {"conc": "80000 ppm", "time": "0:30:00"},
        {"conc": 8, "Time (h:mm)": "0:30"},
        {"conc (%)": 8, "Time [s]": 1800},
    ],
)
def test_units_are_converted(with_units, cells):
    assert one(with_units, temp=70, **cells) == pytest.approx(33.0, abs=0.05)


def test_other_units_are_refused_by_name(with_units):
    with pytest.raises(InputError, match="'conc' is in g/L, which cannot be converted to %"):
        one(with_units, temp=70, conc="8 g/L", time=30)


def test_the_command_says_what_it_converted(command, with_units, cases):
    ran = command("predict", with_units.folder.path, cases / "tables" / "units_new_h.csv")
    assert "from ppm to %" in ran.err and "from h to min" in ran.err
    assert ran.out.splitlines()[1].startswith("70,8 ppm,30 h,") and ",true," in ran.out


def test_a_workbook_is_read_as_it_is_shown(command, with_units, cases, tmp_path):
    (row,) = command("predict", with_units.folder.path, cases / "tables" / "units_new.xlsx", "--json").json[:1]
    assert row["y_pred"] == pytest.approx(33.0, abs=0.05)
    with xlsxwriter.Workbook(tmp_path / "literal.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row(1, 1, ["temp", "time", "conc"])
        sheet.write_row(2, 1, [70, 30])
        sheet.write(2, 3, 8, book.add_format({"num_format": '0"%"'}))
    assert (
        command("predict", with_units.folder.path, tmp_path / "literal.xlsx", "--json").json[0]["y_pred"]
        == row["y_pred"]
    )


def test_units_in_names_are_converted_and_said(tmp_path):
    table = pd.DataFrame({"oven_C": range(40, 100, 3), "share": [0.02, 0.08, 0.05, 0.1] * 5})
    table["strength_MPa"] = table["oven_C"] / 2 + 100 * table["share"]
    run = jm.sweep(table, "strength_MPa", tmp_path / "run", learners="linear")
    assert " MPa on unseen rows" in run.summary["scores"]["strength_MPa"]["verdict"]
    assert one(run, **{"Oven (°F)": 158, "share": "8%"}) == pytest.approx(43, abs=0.01)


def test_no_column_stands_in_for_another(command, fitted, cases):
    ran = command("predict", fitted("Tt", "y").folder.path, cases / "tables" / "Tt_new.csv")
    assert ran.code == 2 and "has no column 't'" in ran.err


def test_values_below_a_limit(command, fitted, cases):
    run = fitted("censored", "strength")
    assert run.summary["scores"]["strength"]["rmse"] < 0.7
    below, half = command("predict", run.folder.path, cases / "tables" / "censored_new.csv", "--json").json
    assert below["strength_pred"] == half["strength_pred"] and below["iron_pct"] == "<0.1"


def test_grades_get_no_false_note(command, fitted, cases):
    ran = command("predict", fitted("grades", "strength").folder.path, cases / "tables" / "grades_new.csv", "--json")
    assert "gap" not in ran.err and [row["grade"] for row in ran.json] == ["1", "2", "03", "4b"]
    assert not ran.json[3]["extrapolating"]


def test_dates_as_an_input(fitted):
    run = fitted("dates", "strength", inputs="date,oven,hold")
    spellings = {one(run, date=date, oven=70, hold=3) for date in ("2025-08-14", "14/08/2025", "Aug 14, 2025")}
    assert len(spellings) == 1


@pytest.mark.parametrize("ending", ["xlsx", "csv"])
def test_columns_pass_through_as_typed(command, with_units, cases, tmp_path, ending):
    given, out = cases / "tables" / "ids.csv", tmp_path / f"out.{ending}"
    assert command("predict", with_units.folder.path, given, "--out", out).code == 0
    typed = [line.split(",") for line in given.read_text().splitlines()]
    if ending == "csv":
        assert [line.split(",")[:6] for line in out.read_text().splitlines()] == typed
    else:
        rows = list(openpyxl.load_workbook(out).active.values)[1:]
        assert [list(row[:6]) for row in rows] == [[*row[:3], 70, 5, 30] for row in typed[1:]]


def test_the_score_is_not_flattered_by_replicates(fitted):
    assert fitted("replicates", "strength_mean").summary["scores"]["strength_mean"]["rmse"] == pytest.approx(
        2.1, abs=0.3
    )


def test_the_optimum_keeps_to_what_was_tried(fitted):
    assert optimize(fitted("sentinel", "strength"), minimize="strength").inputs["oven"] >= 40
    run = fitted("one_additive", "loi")
    best = optimize(run, maximize="loi")
    assert not best.extrapolating and sum(amount > 0 for amount in best.inputs.values()) == 1
    both = run.predict(pd.DataFrame({"add_a": [5], "add_b": 0, "add_c": 0.5, "add_d": 0}))
    assert both["prediction_note"][0] == "add_a and add_c were never tried together"


def test_char_is_never_negative(fitted):
    found = fitted("zeros", "char_pct").predict(pd.DataFrame({"oven": [40, 50, 60], "hold": 1}))
    assert (found["char_pct_lo"] >= 0).all()
