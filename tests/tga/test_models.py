import io
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from jaxmodels.datasets import simulate

from jaxmodels import datasets, tga
from jaxmodels.errors import InputError
from jaxmodels.tga.series import load_series
from jaxmodels.tga.settings import Reading

SWEEP = Path(__file__).parents[2] / "sweeps" / "tga.toml"
FIBRE = datasets.locate_all("example:tga")


@pytest.fixture(scope="module")
def fibre(tmp_path_factory):
    return tga.fit(FIBRE, tmp_path_factory.mktemp("fibre"))


def write_series(folder, steps, rates, end_C=600):
    celsius = np.arange(30.0, end_C, 0.5)
    for rate in rates:
        time_s = (celsius - 30) * 60 / rate
        columns = {"time_s": time_s, "temperature_C": celsius, "mass_pct": simulate.mass_pct(steps, time_s, celsius)}
        pd.DataFrame(columns).to_csv(folder / f"{rate}.csv", index=False)
    return sorted(folder.glob("*.csv"))


@pytest.mark.parametrize(("factor", "energy", "order"), [(3e15, 240.0, 1.0), (1e9, 120.0, 1.5)])
def test_every_method_recovers_a_known_energy(command, tmp_path, factor, energy, order):
    files = write_series(tmp_path, ((90.0, factor, energy, order),), (2, 5, 10, 20))
    found = command("tga", "kinetics", *files, "--json", "--plot", tmp_path / "energy.svg").json
    for method, tolerance in {"kas": 0.02, "ofw": 0.05, "friedman": 0.02, "vyazovkin": 0.02}.items():
        np.testing.assert_allclose([row["ea_kJ_mol"] for row in found[method]], energy, rtol=tolerance)
    assert found["kissinger"]["ea_kJ_mol"] == pytest.approx(energy, rel=0.02)
    assert "Vyazovkin" in (tmp_path / "energy.svg").read_text()
    (step,) = tga.fit(files, tmp_path / "run").summary["steps"]
    figures = [step[name] for name in ("mass_fraction", "ln_a_per_s", "ea_kJ_mol", "order")]
    assert figures == pytest.approx([0.9, np.log(factor), energy, order], rel=0.01)


def test_curves_cut_short_of_their_end_still_predict(tmp_path):
    run = tga.fit(write_series(tmp_path, simulate.POLYMER, (5, 10, 20), end_C=440), tmp_path / "run")
    curve = run.predict(rate=7)
    truth = simulate.mass_pct(simulate.POLYMER, curve["time_s"].to_numpy(), curve["temperature_C"].to_numpy())
    assert np.abs(curve["mass_pct"] - truth).max() < 1


@pytest.mark.parametrize("rate", [0.01, 15, 5000])
def test_mass_only_falls_and_stays_in_range(fibre, rate):
    curve = fibre.predict(rate=rate, from_C=25, to_C=1000)
    assert (curve["mass_pct"].diff()[1:] <= 0).all()
    assert (curve["mass_lo"] >= 0).all() and (curve["mass_hi"] <= 100).all()
    assert curve["mass_pct"].iloc[-1] == pytest.approx(23, abs=0.3)
    assert curve.query("300 < temperature_C < 600")["extrapolating"].all() == (rate != 15)
    assert curve["extrapolating"].iloc[-1]


def test_any_programme_follows_the_true_reactions(command, fibre, tmp_path):
    (tmp_path / "steps.csv").write_text("time_min,temperature_C\n0,30\n20,300\n80,300\n90,200\n90,340\n150,340\n")
    ran = command(
        "tga", "predict", fibre.folder.path, "--program", tmp_path / "steps.csv", "--plot", tmp_path / "a.png"
    )
    curve = pd.read_csv(io.StringIO(ran.out))
    truth = simulate.mass_pct(simulate.FIBRE, curve["time_s"].to_numpy(), curve["temperature_C"].to_numpy())
    assert list(curve)[:2] == ["temperature_C", "mass_pct"]
    assert np.abs(curve["mass_pct"] - truth).max() < 2.5
    assert (curve["mass_pct"].diff()[1:] <= 0).all()


def test_time_to_a_loss_at_a_fixed_temperature(command, tmp_path):
    run = tga.fit(write_series(tmp_path, simulate.POLYMER, (5, 10, 20)), tmp_path / "run")
    (row,) = command("tga", "lifetime", run.folder.path, "--at-C", 350, "--loss-pct", 49, "--json").json
    half_life = np.log(2) / (3e15 * np.exp(-240 / 8.314462618e-3 / 623.15))
    assert row["time_s"] == pytest.approx(half_life, rel=0.05)
    assert row["time_lo_s"] < row["time_s"] < row["time_hi_s"]
    assert row["extrapolating"]


def test_a_blend_between_the_measured_ones(command, tmp_path):
    summary = command("sweep", SWEEP, "--out", tmp_path, "--json").json
    assert all(5 < row["departure_pct"] < 7 and 420 < row["departure_at_C"] < 480 for row in summary["blends"])
    curve = pd.DataFrame(
        command("tga", "predict", tmp_path, "--rate", 20, "--fractions", "fibre=40,polymer=60", "--json").json
    )
    truth = simulate.tga_curve(20, 0.4)
    missed = curve["mass_pct"] - np.interp(curve["temperature_C"], truth["temperature_C"], 10 * truth["mass_mg"])
    assert np.sqrt(np.mean(missed**2)) < 0.5
    assert "Did you mean 'fibre'" in command("tga", "predict", tmp_path, "--rate", 20, "--fractions", "fiber=100").err


@pytest.mark.parametrize(
    ("options", "cost"), [({}, 0.01), ({"trainer": "gd", "hidden": "3,3", "epochs": 20000, "starts": 1}, 0.5)]
)
def test_the_papers_network(tmp_path, options, cost):
    run = tga.fit(FIBRE, tmp_path, model="paper", **options)
    assert run.summary["points"] == 4 * 59
    assert run.summary["cost"] < cost
    curve, truth = run.predict(rate=10), simulate.tga_curve(10, 1.0)
    missed = curve["mass_pct"] - np.interp(curve["temperature_C"], truth["temperature_C"], 10 * truth["mass_mg"])
    assert np.mean(missed**2) < 2e4 * cost / 236


def test_bad_questions(command, fibre, cases, tmp_path):
    for arguments, message in {
        ("tga", "kinetics", FIBRE[0]): "two or more heating rates",
        ("tga", "predict", fibre.folder.path): "either --rate or --program",
        ("tga", "predict", fibre.folder.path, "--program", cases / "clean.csv"): "time_min",
        ("tga", "fit", *FIBRE, "--to-C", 150, "--out", tmp_path / "run"): "almost no mass",
        ("predict", fibre.folder.path, cases / "clean.csv"): "is a tga run",
    }.items():
        ran = command(*arguments)
        assert (ran.code, message in ran.err) == (2, True)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("series", "end_C", "kas"),
    [
        ("pmma", 490, (256, 258, 256)),
        ("pine", 550, (177, 170, 170)),
        ("polypropylene", 550, (120, 119, 121)),
        ("cellulose", 900, (321, 270, 270)),
    ],
)
def test_real_series(command, public_data, tmp_path, series, end_C, kas):
    files = sorted((public_data / "tga" / series).iterdir())
    found = command("tga", "kinetics", *files, "--from-C", 120, "--to-C", end_C, "--json").json["kas"]
    assert [row["ea_kJ_mol"] for row in found if row["conversion"] in (0.2, 0.5, 0.8)] == pytest.approx(kas, rel=0.05)
    summary = tga.fit(files, tmp_path, to_C=end_C).summary
    assert summary["rmse_pct"] < 1.1 * summary["baseline_rmse_pct"]


def test_files_of_one_name_in_different_folders_are_kept_apart(tmp_path):
    files = []
    for file in write_series(tmp_path, simulate.POLYMER, (2, 8, 32)):
        (tmp_path / file.stem).mkdir()
        files.append(file.rename(tmp_path / file.stem / "run.csv"))
    curves = tga.fit(files, tmp_path / "run").table("curves.csv")
    assert set(curves["file"]) == {"2/run.csv", "8/run.csv", "32/run.csv"}
    assert (curves["left_out_pct"] - curves["mass_pct"]).abs().max() < 1


def test_files_of_one_name_each_get_their_own_composition(tmp_path):
    files = []
    for folder, energy in {"PE": 240.0, "wood": 220.0}.items():
        (tmp_path / folder).mkdir()
        files += write_series(tmp_path / folder, ((90.0, 3e15, energy, 1.0),), (10,))
    table = tmp_path / "composition.csv"
    table.write_text("file,PE,wood\nwood/10.csv,0,100\nPE/10.csv,100,0\n")
    assert load_series(files, Reading(), table).fractions.tolist() == [[1, 0], [0, 1]]
    table.write_text("file,PE,wood\n10.csv,0,100\n10.csv,100,0\n")
    with pytest.raises(InputError, match="several rows"):
        load_series(files, Reading(), table)


@pytest.mark.parametrize(("at_C", "loss_pct"), [([np.nan], [5]), ([], [5]), ([200], [5, np.nan])])
def test_a_lifetime_needs_numbers(fibre, at_C, loss_pct):
    with pytest.raises(InputError, match="--at-C must be"):
        fibre.lifetime(at_C, loss_pct)
