"""What holds in every real row holds in every synthetic one."""

import io

import numpy as np
import pandas as pd
import pytest

from jaxmodels.synth import synthesise


def made_by(command, path, method="copula"):
    ran = command("synth", path, "--method", method, "--rows", 500)
    assert ran.code == 0, ran.err
    return pd.read_csv(io.StringIO(ran.out), dtype={"lot": str, "day": str})


@pytest.mark.parametrize("method", ["copula", "vae"])
def test_a_mixture_keeps_its_sum(command, cases, method):
    real, made = pd.read_csv(cases / "tables" / "mix.csv"), made_by(command, cases / "tables" / "mix.csv", method)
    assert len(made) == 500 and np.allclose(made.filter(like="_pct").sum(axis=1), 100)
    assert (made.min() >= real.min()).all() and (made.max() <= real.max()).all()
    assert (made.mean() - real.mean()).abs().max() < 3


def test_dates_exist(command, cases):
    made = made_by(command, cases / "tables" / "synth_dates.csv")
    assert pd.to_datetime(made["day"], format="%Y%m%d").nunique() > 100 and made["lot"].str.len().eq(5).all()


def test_totals_means_orderings_and_spans_of_dates():
    rng = np.random.default_rng(0)
    real = pd.DataFrame(rng.normal(30, 5, (200, 3)).round(1), columns=["a", "b", "c"])
    real["mean"] = real.mean(axis=1).round(2)
    real["gap"] = (real["a"] - real["b"]).round(1)
    real["peak"] = (real["mean"] + rng.exponential(2, 200) + 0.1).round(1)
    start = pd.Timestamp("2025-01-01") + pd.to_timedelta(rng.integers(300, size=200), "D")
    real["start"], real["end"] = start, (start + pd.to_timedelta(rng.integers(20, size=200), "D")).strftime("%d.%m.%Y")
    made = synthesise(real, "copula", 2000)
    assert made.dtypes.equals(real.dtypes) and (made["peak"] > made["mean"]).all()
    assert np.allclose(made[["a", "b", "c"]].mean(axis=1), made["mean"], atol=0.005)
    assert np.allclose(made["a"] - made["b"], made["gap"])
    assert (pd.to_datetime(made["end"], format="%d.%m.%Y") >= made["start"]).all()


def test_a_mixture_of_many_whole_parts_with_a_minor_one():
    rng = np.random.default_rng(1)
    real = pd.DataFrame(rng.multinomial(1000, [0.4, 0.3, 0.15, 0.1, 0.045, 0.005], 60)).add_prefix("part")
    made = synthesise(real, "copula", 300)
    assert (made.sum(axis=1) == 1000).all() and made.dtypes.equals(real.dtypes)


def test_a_blank_in_a_recipe_is_none_added(command, cases, tmp_path):
    real = pd.read_csv(cases / "tables" / "mix.csv")
    real.loc[::3, "resin_pct"] += real["fibre_pct"]
    real.loc[::3, "fibre_pct"] = np.nan
    real.round(1).assign(strength=real["strength"].astype(str) + " MPa").to_csv(tmp_path / "mix.csv", index=False)
    made = made_by(command, tmp_path / "mix.csv")
    assert np.allclose(made.filter(like="_pct").sum(axis=1), 100) and made["fibre_pct"].isna().any()
    assert made.columns[-1] == "strength (MPa)"
