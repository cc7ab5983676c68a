"""Holds and other programmes as data, reaction models, and what a run is used for afterwards."""

import re

import numpy as np
import pandas as pd
import pytest
from jaxmodels.datasets import simulate
from scipy.integrate import solve_ivp

from jaxmodels import datasets, tga
from jaxmodels.errors import InputError

pytestmark = pytest.mark.slow

R = 8.314462618e-3
ENERGY, FACTOR = 168.0, 1e12
# dα/dt over the rate constant, written apart from the library's integral forms.
RATE_LAWS = {
    "F1": lambda a: 1 - a,
    "F2": lambda a: (1 - a) ** 2,
    "A3": lambda a: 3 * (1 - a) * (-np.log(1 - a)) ** (2 / 3),
    "R2": lambda a: 2 * (1 - a) ** 0.5,
    "D3": lambda a: 1.5 * (1 - a) ** (2 / 3) / (1 - (1 - a) ** (1 / 3)),
    "B1": lambda a: (1 - a) * (a + 0.001),
}


def ramp(rate):
    return [0, 520 * 60 / rate], [30, 550]


def hold(celsius, seconds):
    return [0, 200, 200 + seconds], [30, celsius, celsius]


def write(folder, programmes, law="F1"):
    folder.mkdir(exist_ok=True)
    for number, (corners_s, corners_C) in enumerate(programmes):
        time_s = np.unique([*np.linspace(0, corners_s[-1], 1500), *np.linspace(0, 200, 50)])

        def change(time, conversion, corners=(corners_s, corners_C)):
            rate = FACTOR * np.exp(-ENERGY / R / (np.interp(time, *corners) + 273.15))
            return rate * RATE_LAWS[law](np.clip(conversion, 1e-6, 1 - 1e-9)) * (conversion < 1)

        solved = solve_ivp(
            change, time_s[[0, -1]], [1e-6], "LSODA", time_s, rtol=1e-7, atol=1e-10, max_step=time_s[-1] / 200
        )
        mass = 100 - 80 * solved.y[0] + np.random.default_rng(number).normal(0, 0.01, len(time_s))
        table = {"time_s": time_s, "temperature_C": np.interp(time_s, corners_s, corners_C), "mass_pct": mass}
        pd.DataFrame(table).to_csv(folder / f"{number}.csv", index=False)
    return sorted(folder.glob("*.csv"))


STEPWISE = [0, 300, 3300, 3400, 6400, 6500, 9000], [30, 270, 270, 300, 300, 340, 340]


@pytest.mark.parametrize(
    "programmes",
    [
        [ramp(5), ramp(10), ramp(20), hold(290, 4000)],
        [ramp(10), STEPWISE, hold(310, 8000)],
        [hold(280, 9000), hold(300, 9000), hold(320, 9000)],
    ],
    ids=["a hold among ramps", "steps", "holds alone"],
)
def test_any_programme_is_data(command, tmp_path, programmes):
    files = write(tmp_path / "in", programmes)
    found = command("tga", "kinetics", *files, "--json", "--plot", tmp_path / "a.png").json
    for method, tolerance in {"kas": 0.02, "ofw": 0.04, "friedman": 0.02, "vyazovkin": 0.02}.items():
        assert [row["ea_kJ_mol"] for row in found[method][:14]] == pytest.approx([ENERGY] * 14, rel=tolerance)
    assert found["friedman"][8]["ln_a_per_s"] == pytest.approx(np.log(FACTOR), abs=0.5)
    assert command("tga", "fit", *files, "--out", tmp_path / "run", report=True).code == 0
    run = tga.TgaRun.open(tmp_path / "run")
    assert len(run.summary["left_out"]) == len(programmes) and run.summary["rmse_pct"] < 1.5
    (row,) = run.lifetime([295], [40]).to_dict("records")
    assert row["time_s"] == pytest.approx(np.log(2) / FACTOR * np.exp(ENERGY / R / 568.15), rel=0.04)
    assert not row["extrapolating"]


@pytest.mark.parametrize("law", RATE_LAWS)
@pytest.mark.parametrize("is_held", [True, False])
def test_the_reaction_model_is_recognised(tmp_path, law, is_held):
    programmes = [hold(celsius, 30_000) for celsius in (290, 305, 320)] if is_held else map(ramp, (2, 5, 10))
    series = tga.load_series(write(tmp_path, programmes, law), tga.Reading())
    best = tga.activation_energies(series.ramps)["reaction_models"][0]
    assert (best["model"], best["ea_kJ_mol"]) == (law, pytest.approx(ENERGY, rel=0.04))


def test_steps_under_another_reaction_model(tmp_path):
    run = tga.fit(write(tmp_path / "in", map(ramp, (2, 5, 10)), "A3"), tmp_path / "run", reaction_model="A3")
    (step,) = run.summary["steps"]
    assert (step["model"], step["ea_kJ_mol"], step["order"]) == ("A3", pytest.approx(ENERGY, rel=0.01), None)
    with pytest.raises(InputError, match="only reactions of order n"):
        run.to_fds(1000)


@pytest.fixture(scope="module")
def fibre(tmp_path_factory):
    return tga.fit(datasets.locate_all("example:tga"), tmp_path_factory.mktemp("fibre"))


def test_scoring_unseen_curves(command, fibre, tmp_path):
    simulate.tga_curve(15, 1.0).to_csv(tmp_path / "same.csv", index=False)
    simulate.tga_curve(15, 0.5).to_csv(tmp_path / "other.csv", index=False)
    same, other = command(
        "tga", "score", fibre.folder.path, tmp_path / "same.csv", tmp_path / "other.csv", "--json"
    ).json
    assert (
        same["rmse_pct"] < 0.3
        and same["in_band"] > 0.8
        and same["loss50_s_pred"] == pytest.approx(same["loss50_s"], rel=0.01)
    )
    assert other["rmse_pct"] > 10 and other["in_band"] < 0.5
    assert "flatters" in command("tga", "score", fibre.folder.path, datasets.locate_all("example:tga")[0]).err


def test_the_band_widens_far_from_the_measured_rates(fibre):
    near, far = (row["time_hi_s"] / row["time_lo_s"] for row in fibre.lifetime([340, 220], [40]).to_dict("records"))
    assert near < 1.3 and far > 10


def test_the_fds_materials_lose_mass_as_the_sample_did(command, fibre):
    text = command("tga", "export", fibre.folder.path, "--density", 500).out

    def values(name):
        return np.array(re.findall(rf"(?m)^[^!\n].*?(?<![A-Z_]){re.escape(name)}=([\d.E+-]+)", text), float)

    factor, energy, order, gas = map(values, ("A(1)", "E(1)", "N_S(1)", "NU_SPEC(1,1)"))
    start = 500 * np.array(re.search(r"FRACTION\S*?=([\d.,]+)", text)[1].split(","), float)
    truth = simulate.tga_curve(10, 1.0)

    def change(time, density):  # the rate law of FDS
        return -factor * np.maximum(density, 0) ** order * np.exp(-energy / 1000 / R / (303.15 + time / 6))

    left = solve_ivp(change, (0, truth["time_s"].max()), start, "LSODA", truth["time_s"], max_step=10, rtol=1e-6).y
    assert np.abs(100 - gas @ (start[:, None] - left) / 5 - 10 * truth["mass_mg"]).max() < 0.5
    assert "such as 1190" in command("tga", "export", fibre.folder.path, "--density", 1.19).err


def test_the_papers_network_on_blends_with_its_costs_and_weights(command, tmp_path):
    options = ("--composition", "example:tga_blends", "--model", "paper", "--starts", 8)
    assert command("tga", "fit", *options, "--out", tmp_path, report=True).code == 0
    run = tga.TgaRun.open(tmp_path)
    assert run.table("cost.csv")["cost"].iloc[-1] == pytest.approx(run.summary["cost"], rel=0.05)
    weights, layer = run.table("weights.csv"), np.array([0.4, 0.1, (400 - run.model.from_C) * 6 / 7200, 0.5])
    for _, rows in weights.groupby("layer"):
        layer = 1 / (1 + np.exp(-rows["weight"].to_numpy().reshape(-1, len(layer) + 1) @ np.append(1, layer)))
    predicted = run.predict(rate=10, fractions={"polymer": 50, "fibre": 50}).set_index("temperature_C")["mass_pct"][400]
    measured = 10 * simulate.tga_curve(10, 0.5).set_index("temperature_C")["mass_mg"][400]
    assert 100 * layer[0] == pytest.approx(predicted, abs=1e-3) and predicted == pytest.approx(measured, abs=3)


@pytest.mark.parametrize(
    ("left_out", "celsius", "half_life_s"),
    [("iso300", 302.6, 13_516), ("iso320", 322.6, 2_320), ("iso", 302.6, 13_516)],
)
def test_the_half_lives_of_pmma(public_data, tmp_path, left_out, celsius, half_life_s):
    files = [path for path in (public_data / "tga" / "pmma_isothermal").iterdir() if f"_{left_out}" not in path.name]
    (row,) = tga.fit(sorted(files), tmp_path).lifetime([celsius], [50]).to_dict("records")
    assert row["time_lo_s"] < half_life_s < row["time_hi_s"]
    assert left_out == "iso" or row["time_s"] == pytest.approx(half_life_s, rel=0.25)


@pytest.mark.parametrize("series", ["pmma", "pine", "pmma_isothermal"])
def test_the_steps_of_public_series_are_physical(public_data, tmp_path, series):
    steps = pd.DataFrame(tga.fit(sorted((public_data / "tga" / series).iterdir()), tmp_path).summary["steps"])
    assert steps["ea_kJ_mol"].between(40, 400).all() and steps["order"].max() <= 8 and steps["fit_rmse_pct"].max() < 0.8
