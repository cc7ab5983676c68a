from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from jaxmodels.datasets.simulate import SUGAR, plane_source
from scipy.optimize import curve_fit
from scipy.special import jn_zeros

from jaxmodels import datasets, diffusion
from jaxmodels.errors import InputError

COLUMNS = {"time": "time_s", "concentration": "c", "distance_mm": 20}
STEPS = np.arange(17) / 16


def fit(curves, **options):
    frames = [pd.DataFrame({"run": run, "time_s": t, "c": c}) for run, (t, c) in enumerate(curves)]
    return diffusion.fit(pd.concat(frames), by="run", **COLUMNS, **options).table


def test_known_diffusivities_are_recovered_over_seven_decades_and_at_any_stage():
    cases = [(d, STEPS * fourier * 4 / d) for d in np.logspace(-10, -3, 8) for fourier in (0.005, 0.1, 3, 200)]
    found = fit([(t, plane_source(t, d, 7.0, 2)) for d, t in cases])
    np.testing.assert_allclose(found["d_cm2_s"], [d for d, _ in cases], rtol=1e-6)
    np.testing.assert_allclose(found["q"], 7, rtol=1e-4)


@pytest.mark.slow
@pytest.mark.parametrize("geometry", ["slab", "cylinder", "sphere"])
def test_solids_against_long_textbook_series(geometry):
    n, t = np.arange(1, 3000), STEPS**3 * 5e4
    roots, weights = {
        "slab": ((2 * n - 1) * np.pi / 2, 8 / ((2 * n - 1) * np.pi) ** 2),
        "cylinder": (jn_zeros(0, 2999), 4 / jn_zeros(0, 2999) ** 2),
        "sphere": (n * np.pi, 6 / (n * np.pi) ** 2),
    }[geometry]
    left = np.where(t > 0, np.exp(-2e-5 * t[:, None] * roots**2 / 4) @ weights, 1)
    found = fit([(t, 0.1 + 3 * left), (t, 50 * (1 - left))], geometry=geometry)
    np.testing.assert_allclose(
        found[["d_cm2_s", "initial", "equilibrium"]], [[2e-5, 3.1, 0.1], [2e-5, 0, 50]], 1e-5, 1e-4
    )
    np.testing.assert_allclose(found["d_cm2_s"], 2e-5, rtol=1e-5)
    early = (t[:5], left[:5])
    assert fit([early], geometry=geometry, initial=1, equilibrium=0)["d_cm2_s"][0] == pytest.approx(2e-5, rel=1e-5)


def test_noisy_fits_agree_with_scipy_and_their_intervals_cover():
    t, rng = STEPS[1:] * 14400, np.random.default_rng(0)
    curves = [(t, plane_source(t, 1e-4, 300, 2) + rng.normal(0, 1.5, 16)) for _ in range(300)]
    found = fit(curves)
    assert 0.92 < ((found["d_lo_cm2_s"] < 1e-4) & (found["d_hi_cm2_s"] > 1e-4)).mean() < 0.98
    (d, _), covariance = curve_fit(lambda t, d, q: plane_source(t, d, q, 2), *curves[0], p0=(1e-4, 300))
    assert (found["d_cm2_s"][0], found["d_stderr_cm2_s"][0]) == pytest.approx((d, covariance[0, 0] ** 0.5), rel=1e-3)


def test_curves_that_cannot_fix_d_get_no_number():
    t, rng = STEPS[1:] * 14400, np.random.default_rng(0)
    hopeless = [0 * t, 5 + rng.normal(size=16), 1.0 * (t == t[-1]), 9 / np.sqrt(t) + rng.normal(0, 0.01, 16)]
    found = fit([*((t, c) for c in hopeless), (t[:2], t[:2] ** 2)])
    assert found["d_cm2_s"].isna().all()
    assert "fitted" not in set(found["status"])
    assert np.isnan(fit([(t, 1 - np.sqrt(t) / 1e4 + rng.normal(0, 1e-4, 16))], geometry="slab")["d_cm2_s"][0])


def test_the_example_from_readings_to_a_sweep(command, tmp_path):
    rows = pd.DataFrame(
        command(
            "sweep", Path(__file__).parents[2] / "sweeps" / "diffusion.toml", "--out", tmp_path / "a", "--json"
        ).json
    )
    assert len(rows) == 18
    truth = rows["variety"].map({name: energy for name, (_, energy, _) in SUGAR.items()})
    np.testing.assert_allclose(rows["ea_kJ_mol"], truth, atol=3)
    ran = command(
        "sweep",
        tmp_path / "a" / "diffusivities.csv",
        "--target",
        "d_cm2_s",
        "--learners",
        "gp",
        "--out",
        tmp_path / "b",
        "--json",
    )
    assert set(ran.json["inputs"]) == {"variety", "temperature_C", "duration_min"}
    assert ran.json["scores"]["d_cm2_s"]["r2"] > 0.9


def test_a_wide_sheet_with_phases_and_extraction(command, tmp_path):
    sheet = pd.DataFrame({"Time (min)": np.arange(1, 11) * 15, "A": [0, 0, 5, 15, 28, 36, 39, 40, 40, 40]})
    sheet.assign(B=sheet["A"] / 2).to_csv(tmp_path / "wide.csv", index=False)
    options = ["--distance-mm", "20", "--water-ml", "130", "--paste-g", "20", "--sugar-g-per-kg", "520", "--json"]
    a, b = command(
        "diffusion",
        "fit",
        tmp_path / "wide.csv",
        "--time",
        "Time (min)",
        "--concentration",
        "A,B",
        *options,
        "--plot",
        tmp_path / "a.png",
    ).json
    assert (a["series"], a["latency_s"], a["plateau_s"], a["extraction_pct"]) == ("A", 1800, 6300, 50)
    assert b["d_cm2_s"] == pytest.approx(a["d_cm2_s"])


def test_the_anova_has_the_papers_degrees_of_freedom(command):
    options = ("--response", "sugar_g_L", "--factors", "variety,temperature_C,time_min", "--json")
    rows = command("diffusion", "anova", "example:sugar_readings", *options).json
    assert [row["df"] for row in rows] == [143, 1, 2, 2, 15, 4, 30, 30, 60, 288, 432, 431]
    assert sum(row["sum_sq"] for row in rows[1:10]) == pytest.approx(rows[10]["sum_sq"])


def test_an_unbalanced_anova_tests_unweighted_cell_means():
    design = pd.DataFrame({"a": list("xxxxxyyyy"), "b": list("pppqqpqqq"), "y": [1, 2, 3, 4, 6, 7, 1, 2, 6]})
    table = diffusion.anova(design, response="y", factors="a,b").table.set_index("source")
    means, spread = np.array([2, 5, 7, 3]), 1 / 3 + 1 / 2 + 1 + 1 / 3
    for source, contrast in {"a": [1, 1, -1, -1], "b": [1, -1, 1, -1], "a * b": [1, -1, -1, 1]}.items():
        assert table.loc[source, "sum_sq"] == pytest.approx((means @ contrast) ** 2 / spread)
    assert table.loc["Error", ["sum_sq", "df"]].tolist() == pytest.approx([18, 5])


@pytest.mark.parametrize(
    ("change", "arguments", "message"),
    [
        (lambda t: t.assign(time_min=t["time_min"] - 30), "fit --time time_min --concentration sugar_g_L", "negative"),
        (lambda t: t, "fit --time sugar_g_L --concentration time_min --time-unit min", "mixed up"),
        (lambda t: t.rename(columns={"time_min": "t"}), "fit --time t --concentration sugar_g_L", "--time-unit"),
        (
            lambda t: t[48:],
            "anova --response sugar_g_L --factors variety,temperature_C",
            "variety = A & temperature_C = 50",
        ),
    ],
)
def test_faults_are_named(command, tmp_path, change, arguments, message):
    change(pd.read_csv(datasets.path("sugar_readings"))).to_csv(tmp_path / "a.csv", index=False)
    ran = command(
        "diffusion", *arguments.split(), tmp_path / "a.csv", *["--distance-mm", 20] * arguments.startswith("fit")
    )
    assert (ran.code, message in ran.err, ran.err.count("\n")) == (2, True, 1)


def arrhenius_sheet():
    """Three temperatures, 30 kJ/mol."""
    minutes = np.arange(0, 241, 15.0)
    d = {
        celsius: 2e-4 * np.exp(-30 / 8.314462618e-3 * (1 / (celsius + 273.15) - 1 / 313.15)) for celsius in (20, 40, 60)
    }
    frames = [pd.DataFrame({"T": each, "t": minutes, "c": plane_source(minutes * 60, d[each], 7.0, 2)}) for each in d]
    return pd.concat(frames, ignore_index=True)


@pytest.mark.parametrize(
    ("heading", "written"),
    {
        "Temperature (Kelvin)": lambda celsius: celsius + 273.15,
        "temp_k": lambda celsius: celsius + 273.15,
        "T [°F]": lambda celsius: celsius * 1.8 + 32,
        "Bath degF": lambda celsius: celsius * 1.8 + 32,
        "T": lambda celsius: (celsius + 273.15).astype(str) + " K",
        "temperature": lambda celsius: celsius,
    }.items(),
)
def test_temperatures_in_any_unit(heading, written):
    sheet = arrhenius_sheet()
    sheet = sheet.assign(**{heading: written(sheet.pop("T"))})
    found = diffusion.fit(sheet, time="t", time_unit="min", concentration="c", distance_mm=20, temperature=heading)
    assert found.table["ea_kJ_mol"].tolist() == pytest.approx([30] * 3, rel=1e-4)


@pytest.mark.parametrize(("heading", "offset"), [("T", 273.15), ("T (K)", 0), ("T (Réaumur)", 0)])
def test_temperatures_in_doubt_are_refused(heading, offset):
    sheet = arrhenius_sheet()
    sheet = sheet.assign(**{heading: sheet.pop("T") + offset})
    with pytest.raises(InputError, match="--temperature-unit"):
        diffusion.fit(sheet, time="t", time_unit="min", concentration="c", distance_mm=20, temperature=heading)


@pytest.mark.parametrize("start", ["00:00", "09:30", "22:00", "days"])
def test_times_on_a_clock_or_in_days(start):
    sheet = arrhenius_sheet().query("T == 40")
    if start == "days":
        sheet["when"] = (sheet["t"] / 1440).map("{:.9f} days".format)
    else:
        sheet["when"] = (pd.Timestamp(f"2025-01-01 {start}") + pd.to_timedelta(sheet["t"], "min")).dt.strftime("%X")
    found = diffusion.fit(sheet, time="when", concentration="c", distance_mm=20)
    assert found.table["d_cm2_s"].tolist() == pytest.approx([2e-4], rel=1e-4)


def test_curves_side_by_side_keep_their_own_times(tmp_path):
    minutes = np.arange(0, 241, 15.0)
    columns = [each for t in (minutes, 2 * minutes) for each in (t, plane_source(t * 60, 2e-4, 7.0, 2))]
    np.savetxt(tmp_path / "wide.csv", np.transpose(columns), delimiter=",", header="t (min),A,t (min),B", comments="")
    found = diffusion.fit(tmp_path / "wide.csv", time="t (min)", concentration="A,B", distance_mm=20)
    assert found.table["d_cm2_s"].tolist() == pytest.approx([2e-4] * 2, rel=1e-4)


def test_dates_beside_times_of_day():
    seconds = np.arange(12) * 7 * 3600.0
    stamps = pd.Timestamp("2025-01-01 09:00") + pd.to_timedelta(seconds, "s")
    sheet = pd.DataFrame(
        {"Date": stamps.strftime("%d.%m.%Y"), "Time": stamps.strftime("%X"), "c": plane_source(seconds, 1e-5, 7, 2)}
    )
    found = diffusion.fit(sheet, time="Time", concentration="c", distance_mm=20)
    assert found.table["d_cm2_s"].tolist() == pytest.approx([1e-5], rel=1e-4)
