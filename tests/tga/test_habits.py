"""Files of other laboratories and instruments. The reference run peaks at 372 °C at 10 K/min, and leaves 20%."""

import numpy as np
import pandas as pd
import pytest

from jaxmodels.errors import InputError
from jaxmodels.tga.analysis import analyse
from jaxmodels.tga.kinetics import activation_energies
from jaxmodels.tga.readers import read_curve, read_curves
from jaxmodels.tga.series import load_series
from jaxmodels.tga.settings import Reading

REFERENCE = pytest.approx((10, 372, 20), abs=0.05)


@pytest.fixture
def files(cases):
    return cases / "instruments"


@pytest.fixture
def run(files):
    return pd.read_csv(files / "two_samples.csv").set_axis(["min", "C", "pct", "filled"], axis=1)


@pytest.fixture
def saved(tmp_path):
    def call(columns, above="", name="run.txt", **options):
        text = pd.DataFrame(columns).to_csv(index=False, sep="\t", **options)
        (tmp_path / name).write_text(above + text, encoding="utf-8")
        return tmp_path / name

    return call


def figures(path, **options):
    found = [analyse(curve, Reading()) for curve in read_curves(path, Reading(**options))]
    return [(each.heating_rate_K_min, each.dtg_peak_C, each.residue_pct) for each in found]


@pytest.mark.parametrize(
    "name",
    [
        "aligned_units.txt",
        "ta_form_feed.txt",
        "hitachi.csv",
        "clock_time.csv",
        "weight_loss.csv",
        "netzsch_change_mg.txt",
    ],
)
def test_the_cases(files, name):
    assert figures(files / name) == [REFERENCE]


def test_aligned_units_in_an_unknown_layout(files, tmp_path):
    (tmp_path / "run.txt").write_bytes((files / "aligned_units.txt").read_bytes().replace(b"Indice", b"Number"))
    assert figures(tmp_path / "run.txt") == [REFERENCE]


def test_shimadzu_and_hitachi_settings_with_tables_of_their_own(saved, run):
    shimadzu = (
        "[File Information]\nSample Weight:\t10.000[mg]\n[Temp Program]\nTemp Rate\tHold Temp\tHold Time\n"
        "[C/min]\t[C]\t[min]\n10.0\t110\t0\n10.0\t600\t0\n[Data]\nTime\tTemp\tTGA\nsec\tC\tmg\n"
    )
    assert figures(saved(run.assign(min=run["min"] * 60, pct=run["pct"] / 10).iloc[:, :3], shimadzu, header=False)) == [
        REFERENCE
    ]
    hitachi = (
        "Module:\tTG/DTA\nSample Weight:\t10.0\tmg\nTemperature Program:\tCel\tCel\tCel/min\n1\t30\t600\t10\n\n"
        "Time\tTemp.\tTG\tDTA\nmin\tCel\tug\tuV\n"
    )
    assert figures(saved(run.assign(pct=run["pct"] * 100 - 10_000), hitachi, header=False)) == [REFERENCE]


def test_a_change_of_mass_needs_the_sample(saved, run):
    path = saved({"t (min)": run["min"], "T (°F)": run["C"] * 1.8 + 32, "Mass change (mg)": run["pct"] / 20 - 5})
    with pytest.raises(InputError, match="--sample-mass"):
        read_curve(path)
    assert figures(path, sample_mass=5) == [REFERENCE]


def test_a_mass_that_is_called_a_loss(saved, run):
    assert figures(saved({"t (min)": run["min"], "T (°C)": run["C"], "Weight loss (%)": run["pct"]})) == [REFERENCE]


@pytest.mark.parametrize("form", ["%H:%M:%S", "%I:%M:%S %p", "%d/%m/%Y %H:%M:%S"])
def test_times_of_day_across_midnight(saved, run, form):
    stamps = pd.Timestamp("2025-03-04 23:40") + pd.to_timedelta((run["min"] * 60).round(), "s")
    assert figures(saved({"Time": stamps.dt.strftime(form), "T (°C)": run["C"], "m (%)": run["pct"]})) == [REFERENCE]


def test_several_samples(files, saved, run, tmp_path):
    filled = pytest.approx((10, 488.5, 50), abs=0.05)
    assert figures(files / "two_samples.csv") == [REFERENCE, filled]
    assert "also gives two_samples.csv [filled]" in read_curve(files / "two_samples.csv").notes[0]
    names = ["Time (min)", "Temp (°C)", "Mass (%)"]
    first, second = (run[["min", "C", mass]].set_axis(names, axis=1) for mass in ("pct", "filled"))
    second["Time (min)"] *= 2
    both = [REFERENCE, pytest.approx((5, 488.5, 50), abs=0.05)]
    assert figures(saved(pd.concat([first, second], axis=1), "neat\t\t\tfilled\t\t\n")) == both
    assert figures(saved(pd.concat([first, second], axis=1))) == both
    assert figures(saved(pd.concat([first, second]))) == both
    with pd.ExcelWriter(tmp_path / "runs.xlsx") as book:
        first.to_excel(book, sheet_name="neat", index=False)
        second.to_excel(book, sheet_name="filled", index=False)
    assert figures(tmp_path / "runs.xlsx") == both


def test_a_column_for_each_rate(saved, run):
    found = figures(saved({"T (°C)": run["C"], "10 K/min": run["pct"], "20 K/min": run["filled"]}))
    assert [round(rate, 3) for rate, _, _ in found] == [10, 20]


def test_different_materials_are_not_replicates(files):
    with pytest.raises(InputError, match="look like different materials"):
        load_series([files / "two_samples.csv", files / "dup_5.csv"], Reading())


def test_a_copy_is_counted_once_and_two_rates_give_no_error(files):
    series = load_series([files / f"dup_{name}.csv" for name in ("5", "10", "10_copy")], Reading())
    assert series.notes == ("dup_10_copy.csv is a copy of dup_10.csv, so it is counted once.",)
    assert {each["stderr_kJ_mol"] for each in activation_energies(series.ramps)["kas"]} == {None}


def test_celsius_headed_as_kelvin(files):
    with pytest.raises(InputError, match="look like °C"):
        read_curve(files / "celsius_headed_K.csv")
    assert figures(files / "celsius_headed_K.csv", temperature_unit="C") == [REFERENCE]


@pytest.mark.parametrize(
    ("column", "change", "said"),
    [
        ("C", lambda values: values + 273.15, "like a run in kelvin"),
        ("min", lambda values: values / 60, "Hardly any balance heats at 600"),
        ("min", lambda values: (values + 20) ** 1.8 / 30, "heating rate wanders"),
        ("pct", lambda values: values - 30, "which is impossible"),
        ("pct", lambda values: 200 - values, "rises to 180%"),
    ],
)
def test_the_unlikely_is_remarked(saved, run, column, change, said):
    run[column] = change(run[column])
    assert said in " ".join(read_curve(saved({"t (min)": run["min"], "T (°C)": run["C"], "m (mg)": run["pct"]})).notes)


def test_a_spoilt_cell_is_named(saved, run):
    mass = run["pct"].astype(str).mask(run.index == 50, "1o0")
    curve = read_curve(saved({"t (min)": run["min"], "T (°C)": run["C"], "m (%)": mass}))
    assert "line 52: '1o0'" in curve.notes[0] and len(curve.mass) == len(run) - 1


def test_a_hold(command, saved):
    seconds = np.arange(0, 20_000, 10.0)
    path = saved({"t (s)": seconds, "T (°C)": np.minimum(30 + seconds, 300), "m (mg)": 5 * 0.5 ** (seconds / 4000)})
    (found,) = command("tga", "read", path, "--json").json
    assert (found["heating_rate_K_min"], found["dtg_peak_C"]) == (None, None)
    assert (found["hold"]["temperature_C"], found["hold"]["loss50_s"]) == pytest.approx((300, 4000))
    assert "Half of the mass is gone after 4,000 s" in command("tga", "read", path).out


def test_the_public_holds_and_exports(public_data):
    folder = public_data / "tga"
    holds = [analyse(read_curve(path), Reading()) for path in sorted(folder.glob("pmma_isothermal/*isotherm*"))]
    assert [each.hold.temperature_C for each in holds] == pytest.approx([203.6, 302.6, 322.6], abs=0.15)
    assert [each.hold.loss50_s for each in holds] == pytest.approx([None, 13_516, 2_320], abs=1)
    assert [each.residue_pct for each in holds] == pytest.approx([94.9, 33.4, 6.3], abs=0.05)
    assert figures(folder / "exports/perkinelmer/perkinElmer.csv")[0][::2] == pytest.approx((5, 12.47), abs=0.02)
    assert figures(folder / "exports/plain/UCB-1_Wood_TGA_N2_100K.csv")[0][::2] == pytest.approx((100, 20.86), abs=0.01)
    assert "wanders" in read_curve(folder / "exports/plain/Sandia_TGA_Ar_50K_1.csv").notes[0]


def test_a_dropout_of_the_balance_is_left_out(saved, run):
    path = saved({"t (min)": run["min"], "T (°C)": run["C"], "m (%)": run["pct"].mask(run.index == 50, 0)})
    assert figures(path) == [REFERENCE] and "at 130 °C" in read_curve(path).notes[0]


def test_samples_in_different_units_or_stacked_without_times(saved, run):
    columns = {
        "T (°C)": run["C"],
        "Weight A (mg)": run["pct"] / 9,
        "Weight A (%)": run["pct"],
        "Weight B (%)": run["filled"],
    }
    assert [peak for _, peak, _ in figures(saved(columns), rate=10)] == [372, 488.5]
    stacked = {"T (°C)": [*run["C"], *run["C"]], "Weight": [*run["pct"], *run["filled"]]}
    assert [peak for _, peak, _ in figures(saved(stacked), rate=10)] == [372, 488.5]
