"""Limited baths and surface resistance against a numerical solution, drying models, and predictions."""

import numpy as np
import pandas as pd
import pytest
from scipy.linalg import expm

from jaxmodels import datasets, diffusion
from jaxmodels.diffusion.run import DiffusionRun
from jaxmodels.errors import InputError

COLUMNS = {"time": "time_s", "concentration": "c", "distance_mm": 5}
SECONDS = np.linspace(0, 1, 25) ** 2 * 12_000
D = 1e-5


def in_the_bath(dimensions, alpha, biot, cells=100):
    """By finite volumes: the bath's share of its final content."""
    faces = np.linspace(0, 1, cells + 1)
    volumes = np.append(np.diff(faces**dimensions), alpha)
    conductances = (
        dimensions * faces[1:] ** (dimensions - 1) / np.append(np.full(cells - 1, 1 / cells), 0.5 / cells + 1 / biot)
    )
    steps = np.eye(cells + 1)[1:] - np.eye(cells + 1)[:-1]
    rates = -(steps.T * conductances) @ steps / volumes[:, None]
    start = np.append(np.ones(cells), 0)
    return np.array([(expm(rates * D * seconds / 0.25) @ start)[-1] * (1 + alpha) for seconds in SECONDS])


@pytest.mark.slow
@pytest.mark.parametrize(("geometry", "dimensions"), [("slab", 1), ("cylinder", 2), ("sphere", 3)])
def test_limited_baths_and_films(geometry, dimensions):
    def fit(alpha, true_biot, **options):
        sheet = pd.DataFrame({"time_s": SECONDS, "c": 40 * in_the_bath(dimensions, alpha, true_biot)})
        return diffusion.fit(sheet, geometry=geometry, liquid_to_solid=alpha, **COLUMNS, **options).table.iloc[0]

    for found in (fit(1, np.inf), fit(0.3, np.inf), fit(5, 4, biot=4)):
        assert (found["d_cm2_s"], found["d_m2_s"], found["equilibrium"]) == pytest.approx((D, D / 1e4, 40), rel=0.01)
    found = fit(2, 4, fit_biot=True)
    assert (found["d_cm2_s"], found["biot"], found["film_m_s"]) == pytest.approx((D, 4, 4 * 1e-9 / 5e-3), rel=0.02)


def test_a_fitted_moisture_is_never_negative():
    sheet = pd.DataFrame({"time_s": SECONDS, "c": np.exp(-((SECONDS / 7000) ** 1.1))})
    found = diffusion.fit(sheet, geometry="slab", **COLUMNS)
    assert found.table["equilibrium"][0] == 0 and "held at 0" in found.notes[0]


def test_predictions_at_other_sizes_and_temperatures(command, tmp_path):
    def d_at(celsius):
        return 0.5 * np.exp(-30 / 8.314462618e-3 / (celsius + 273.15))

    def left(fourier):
        odd = np.arange(1, 4000, 2) * np.pi
        return np.exp(-np.multiply.outer(fourier, odd**2 / 4)) @ (8 / odd**2)

    curves = [
        pd.DataFrame({"T": t, "time_s": SECONDS[1:], "c": 3 * left(d_at(t) * SECONDS[1:] / 0.25)}) for t in (40, 60, 80)
    ]
    pd.concat(curves).to_csv(tmp_path / "in.csv", index=False)
    options = (
        "--time",
        "time_s",
        "--concentration",
        "c",
        "--distance-mm",
        5,
        "--geometry",
        "slab",
        "--temperature",
        "T",
    )
    ran = command(
        "diffusion",
        "fit",
        tmp_path / "in.csv",
        *options,
        "--out",
        tmp_path / "run",
        "--plot",
        tmp_path / "a.svg",
        "--json",
        report=True,
    )
    assert ran.json[0]["d0_cm2_s"] == pytest.approx(0.5, rel=1e-3) and "30.0 kJ/mol" in (tmp_path / "a.svg").read_text()
    (half,) = command(
        "diffusion", "predict", tmp_path / "run", "--at-C", 50, "--distance-mm", 2, "--target", 1.5, "--json"
    ).json
    assert half["time_s"] == pytest.approx(0.19674 * 0.04 / d_at(50), rel=1e-3) and not half["extrapolating"]
    curve = DiffusionRun.open(tmp_path / "run").predict(until_s=5000).query("T == 60")[1:]
    np.testing.assert_allclose(curve["predicted"], 3 * left(d_at(60) * curve["time_s"].to_numpy() / 0.25), rtol=1e-4)
    assert "never reaches" in command("diffusion", "predict", tmp_path / "run", "--target", -1).err


def test_a_plane_source_is_predicted_as_it_was_fitted(tmp_path):
    options = {"time": "time_min", "concentration": "sugar_g_L", "distance_mm": 20, "by": "variety,temperature_C"}
    fitted = diffusion.fit(datasets.path("sugar_readings"), tmp_path, **options).curves.query("curve == 1").iloc[-1]
    assert DiffusionRun.open(tmp_path).predict(until_s=fitted["time_s"])["predicted"][100] == pytest.approx(
        fitted["fitted"]
    )


def test_thin_layer_models_are_ranked_within_each_curve(command, tmp_path):
    minutes, noise = np.arange(0, 300, 10.0), np.random.default_rng(0).normal(0, 1e-4, 30) * (np.arange(30) > 0)
    dry = {"a": 4 * np.exp(-0.004 * minutes**1.25) + noise, "b": 4 * np.exp(-0.02 * minutes)}
    sheet = pd.concat(
        pd.DataFrame({"run": run, "t (min)": minutes, "wet": 100 * m / (1 + m)}) for run, m in dry.items()
    )
    sheet.to_csv(tmp_path / "in.csv", index=False)
    options = ("--time", "t (min)", "--moisture", "wet", "--basis", "wet", "--by", "run", "--target", 50)
    files = ("--plot", tmp_path / "a.png", "--curve", tmp_path / "curve.csv")
    best = (
        pd.DataFrame(command("diffusion", "drying", tmp_path / "in.csv", *options, *files, "--json").json)
        .groupby("run")
        .head(1)
    )
    assert best["model"].tolist() == ["Page", "Newton"] and best["k"].tolist() == pytest.approx([0.004, 0.02], rel=1e-3)
    assert best["time_to_target"].tolist() == pytest.approx([(np.log(4) / 0.004) ** 0.8, np.log(4) / 0.02], rel=1e-3)
    assert pd.read_csv(tmp_path / "curve.csv")["fitted_ratio"].max() == 1


def test_the_apple(public_data):
    path, columns = public_data / "drying" / "apple_50C.csv", {"time": "time_min"}
    page = diffusion.drying(path, moisture="moisture_content_db_value_as_reported", **columns).table.query(
        "model == 'Page'"
    )
    assert page["r2"].item() > 0.995
    slab = {"concentration": "moisture_ratio_M_over_M0", "geometry": "slab", "distance_mm": 3, **columns}
    assert diffusion.fit(path, **slab).table["equilibrium"][0] == 0
    assert diffusion.fit(path, initial=1, equilibrium=0, **slab).table["d_cm2_s"][0] == pytest.approx(7.80e-6, rel=2e-3)


def two_curves(label):
    minutes = np.arange(0.0, 100, 10)
    one = pd.DataFrame({"time_min": minutes, "water": 0.8 * np.exp(-minutes / 40)})
    return pd.concat([one.assign(**{label: name}) for name in ("thin", "thick")], ignore_index=True)


@pytest.mark.parametrize("label", ["curve", "n"])
def test_a_drying_label_may_not_take_the_name_of_a_result(label):
    with pytest.raises(InputError, match=f"their own column '{label}'"):
        diffusion.drying(two_curves(label), time="time_min", moisture="water", by=label)


def test_a_label_is_not_lost_under_a_solids_fitted_start():
    options = {"time": "time_min", "concentration": "water", "by": "initial", "distance_mm": 1}
    with pytest.raises(InputError, match="their own column 'initial'"):
        diffusion.fit(two_curves("initial"), geometry="slab", **options)


@pytest.mark.parametrize("option", ["equilibrium", "target"])
def test_a_percentage_is_refused_beside_fractions_on_a_wet_basis(option):
    with pytest.raises(InputError, match="fractions of the whole mass"):
        diffusion.drying(two_curves("slice"), time="time_min", moisture="water", by="slice", basis="wet", **{option: 5})


def test_a_temperature_named_by_both_rows_of_its_heading_has_one_line(command, tmp_path):
    rows = [
        f"{celsius},{second:g},{np.exp(-second * rate):.6f}"
        for celsius, rate in ((40, 1e-4), (60, 2e-4), (80, 4e-4))
        for second in np.linspace(1000, 20000, 12)
    ]
    (tmp_path / "in.csv").write_text("\n".join(["bath,sample,sample", "temp_C,time_s,c", *rows]))
    options = ("--time", "time_s", "--concentration", "c", "--distance-mm", 5, "--geometry", "slab")
    fitted = command(
        "diffusion", "fit", tmp_path / "in.csv", *options, "--temperature", "bath temp_C", "--out", tmp_path / "run"
    )
    assert fitted.code == 0, fitted.err
    (found,) = command("diffusion", "predict", tmp_path / "run", "--at-C", 70, "--target", 0.5, "--json").json
    assert not found["extrapolating"]
