"""Run folders as format 1 wrote them. Every later version must open them whole: never regenerate these."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import jaxmodels as jm
from jaxmodels import tga

RELEASED = Path(__file__).parent / "format_1"


def walk(chain):
    """Every step of a chain, those inside its members included."""
    for step in chain:
        yield step
        for member in getattr(step, "members", ()):
            yield from walk(member)


@pytest.mark.parametrize("kind", ["table", "campaign", "tga", "tga_paper", "diffusion", "fire"])
def test_each_kind_opens_and_makes_its_report(command, tmp_path, kind):
    shutil.copytree(RELEASED / kind, tmp_path / kind)
    assert Path(command("report", tmp_path / kind, "--json").json["report"]).stat().st_size > 5_000


@pytest.mark.parametrize("kind", ["table", "campaign/2-clean", "fire"])
def test_a_model_predicts_what_it_did_when_it_was_fitted(kind):
    run = jm.open_run(RELEASED / kind)
    for target, rows in run.predictions.groupby("target"):
        given = run.data.dropna(subset=target)
        given = given[["smiles", "heat_flux_kW_m2", "thickness_mm"]] if kind == "fire" else given
        np.testing.assert_allclose(run.predict(given)[f"{target}_pred"], rows["fitted"], rtol=1e-7)


def test_the_table_run_holds_every_kind_of_step():
    chains = [target.best.chain for target in jm.open_run(RELEASED / "table").model.targets]
    assert {step.op for chain in chains for step in walk(chain)} == {
        *("scale", "dense", "products", "trees", "kernel", "exp", "blend", "median")
    }


@pytest.mark.parametrize("kind", ["tga", "tga_paper"])
def test_a_tga_model_gives_its_stored_curve(kind):
    run = tga.TgaRun.open(RELEASED / kind)
    stored = next(iter(run.table("curves.csv").groupby("file")))[1]
    curve = run.predict(rate=stored["rate_K_min"].iloc[0])
    found = pd.Series(np.interp(stored["temperature_C"], curve["temperature_C"], curve["mass_pct"]))
    np.testing.assert_allclose(found, stored["fitted_pct"], atol=0.05)
