"""Tables of time and heat release. The reference is a triangle of 600 kW/m² and 60 MJ/m²."""

import json

import numpy as np
import pandas as pd
import pytest

from jaxmodels.errors import InputError
from jaxmodels.fire import cone
from jaxmodels.fire.cone_oxygen import Gas, heat_release_kW

SECONDS = np.arange(0, 400.0)
RATE = np.interp(SECONDS, [30, 130, 230], [0, 600, 0])
FIGURES = ["phrr_kW_m2", "thr_MJ_m2"]


@pytest.fixture
def read(tmp_path):
    def call(columns, above="", name="test.csv", sep=",", decimal=".", **options):
        text = pd.DataFrame(columns).to_csv(index=False, sep=sep, decimal=decimal)
        (tmp_path / name).write_text(above + text, encoding="utf-8")
        return cone.read(tmp_path / name, **options)

    return call


@pytest.mark.parametrize("name", ["PP_HRRPUA_50.csv", "PP_semicolon_HRRPUA_50.csv"])
def test_the_cases(cases, name):
    tests = cone.read(cases / "instruments" / name)
    assert tests[["heat_flux_kW_m2", *FIGURES]].to_numpy().tolist() == [pytest.approx([50, 1500, 93.05], abs=0.005)]


@pytest.mark.parametrize(
    "columns",
    [
        {"Time (s)": SECONDS, "Mass (g)": 30 - SECONDS / 20, "HRR (kW/m²)": RATE, "THR (MJ/m²)": RATE.cumsum() / 1000},
        {"t/min": SECONDS / 60, "Heat release rate [W/cm2]": RATE / 10},
        {"Zeit": SECONDS, "HRR (kW)": RATE / 100, "HRRPUA": RATE},
        {"time_s": SECONDS, "PP (kW/m2)": RATE, "MEAN (kW/m2)": RATE / 2, "Heat flux (kW/m2)": 50},
        {"Time": pd.to_datetime(SECONDS, unit="s").strftime("%H:%M:%S"), "HRR": RATE},
    ],
)
@pytest.mark.parametrize(("sep", "decimal"), [(",", "."), (";", ","), ("\t", ",")])
def test_any_plain_table(read, columns, sep, decimal):
    assert read(columns, sep=sep, decimal=decimal)[FIGURES].to_numpy().tolist() == [pytest.approx([600, 60])]


def test_tests_side_by_side_keep_their_own_times(read):
    tests = read({"Time A": SECONDS, "HRR A": RATE, "Time B": SECONDS / 2, "HRR B": RATE})
    assert tests["thr_MJ_m2"].tolist() == pytest.approx([60, 30]) and set(tests["flags"]) == {"means_from_curve"}


def test_kilowatts_need_an_area_from_somewhere(read, tmp_path):
    columns = {"Time (s)": SECONDS, "HRR (kW)": RATE * 0.00884}
    with pytest.raises(InputError, match="--area"):
        read(columns)
    assert read(columns, area=88.4)["phrr_kW_m2"][0] == pytest.approx(600)
    above = "Heat flux (kW/m²);35\nSurface area (cm²);88,4\nTime to ignition:;30\n\n"
    (tmp_path / "nist.json").write_text(json.dumps({"Surface Area (m2)": 0.00884, "t_ignition (s)": 30}))
    for tests in (
        read(columns, above, sep=";", decimal=","),
        read(columns, name="nist.csv"),
        cone.read(tmp_path / "nist.json"),
    ):
        assert tests[["tti_s", "hrr300_kW_m2", *FIGURES]].iloc[0].tolist() == pytest.approx(
            [30, 200, 600, 60], rel=1e-3
        )


def test_a_spoilt_cell_is_named(command, read, tmp_path):
    read({"Time": SECONDS, "HRR": pd.Series(RATE).astype(str).mask(SECONDS == 100, "4z0")})
    assert "line 102: '4z0'" in command("fire", "read", tmp_path / "test.csv").err


def test_more_heat_than_any_fuel_holds(read):
    tests = read({"Time": SECONDS, "HRR": RATE}, "Specimen mass: 10 g\nArea: 100 cm2\n")
    assert "impossible_heat" in tests["flags"][0] and "60.0 MJ/kg" in tests["notes"][0]


def test_gas_gives_the_same_heat_whether_or_not_it_was_scrubbed():
    """Of a mole of air, 0.03 mol of oxygen burns to 0.02 of CO₂."""
    air, flow = Gas(0.2095), np.ones(1)
    scrubbed = heat_release_kW(flow, Gas(0.1795 / 0.97), air)
    assert heat_release_kW(flow, Gas(0.1795 / 0.99, 0.02 / 0.99), air) == pytest.approx(scrubbed)
    assert scrubbed == pytest.approx(13_100 * 1.10 * 0.03 / (1 + 0.105 * 0.03 / 0.2095))


def test_the_public_layouts(public_data):
    folder = public_data / "cone" / "other_layouts"
    ftt, nist, shingle, plain = cone.read(sorted(folder.iterdir())).to_dict("records")
    assert [ftt[name] for name in ("tti_s", *FIGURES)] == pytest.approx([121, 212.83, 9.198], rel=1e-4)
    assert [nist[name] for name in ("tti_s", *FIGURES, "hrr180_kW_m2")] == pytest.approx(
        [28, 1575, 194, 972.8], rel=1e-3
    )
    assert (shingle["tti_s"], shingle["heat_flux_kW_m2"], shingle["thickness_mm"]) == (86, 25, 2.5)
    own = pd.read_csv(folder / plain["file"], skiprows=[1])
    assert (plain["heat_flux_kW_m2"], plain["phrr_kW_m2"]) == pytest.approx((25, own["HRR"].max()))


@pytest.mark.parametrize(
    "above", ["Heat flux (kW/m2),35,50\nTTI (s),60,30\n", "Heat flux,35,Heat flux,50\nTTI,1:00,TTI,30\n"]
)
def test_each_test_has_its_own_conditions(read, above):
    tests = read({"Time (s)": SECONDS, "HRR A": RATE, "HRR B": RATE, "Mean": RATE}, above)
    assert tests[["heat_flux_kW_m2", "tti_s"]].to_numpy().tolist() == [[35, 60], [50, 30]]


def test_tests_one_under_another(read):
    one = pd.DataFrame({"Sample": "A", "Heat flux": 35, "Time (s)": SECONDS, "HRR": RATE})
    tests = read(pd.concat([one, one.assign(Sample="B", HRR=RATE * 2, **{"Heat flux": 50})]))
    assert tests[["test_id", "heat_flux_kW_m2", "phrr_kW_m2"]].to_numpy().tolist() == [["A", 35, 600], ["B", 50, 1200]]


@pytest.mark.parametrize(
    "columns", [{"Time (s)": SECONDS, "HRR (Btu/s/ft2)": RATE / 11}, {"Time": SECONDS / 60, "HRR": RATE}]
)
def test_units_in_doubt_are_refused(read, columns):
    with pytest.raises(InputError, match="unit"):
        read(columns)
