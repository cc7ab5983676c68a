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


@pytest.mark.parametrize("kind", ["table", "campaign", "tga", "tga_paper", "diffusion", "fire", "additives"])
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
        *("scale", "dense", "products", "trees", "kernel", "exp", "sum", "blend", "median")
    }


@pytest.mark.parametrize("kind", ["tga", "tga_paper"])
def test_a_tga_model_gives_its_stored_curve(kind):
    run = tga.TgaRun.open(RELEASED / kind)
    stored = next(iter(run.table("curves.csv").groupby("file")))[1]
    curve = run.predict(rate=stored["rate_K_min"].iloc[0])
    found = pd.Series(np.interp(stored["temperature_C"], curve["temperature_C"], curve["mass_pct"]))
    np.testing.assert_allclose(found, stored["fitted_pct"], atol=0.05)


def test_inputs_that_were_formulas_only_by_name_are_still_worked_out():
    run = jm.open_run(RELEASED / "additives")
    formulas = ["TGAP + dTGA / 2", "matrix × Type", "Flammability / (IFR + 1)"]
    predicted = run.predict(run.data.drop(columns=formulas))
    np.testing.assert_allclose(predicted["fri_pred"], run.predictions["fitted"], rtol=1e-7)


def test_repeating_a_released_runs_command_prints_it_and_changes_nothing(command, cases, tmp_path):
    run = shutil.copytree(RELEASED / "campaign", tmp_path / "run")
    before = {path: path.read_bytes() for path in run.rglob("*.*")}
    (tmp_path / "seeds.toml").write_text("seed = [0, 1]\nlearners = 'linear'\ntarget = 'strength'\ndata = 'clean.csv'")
    shutil.copy(cases / "clean.csv", tmp_path)
    assert list(command("sweep", tmp_path / "seeds.toml", "--out", run, "--json").json["scores"]) == [
        "1-clean",
        "2-clean",
    ]
    assert before == {path: path.read_bytes() for path in run.rglob("*.*") if path.name != ".lock"}


def test_a_released_runs_table_is_known_by_its_name(command, cases, tmp_path):
    table = Path(shutil.copy(cases / "clean.csv", tmp_path))
    ran = command("predict", RELEASED / "campaign" / "1-clean", cases / "new_rows.csv", "--out", table)
    assert (ran.code, table.read_bytes()) == (2, (cases / "clean.csv").read_bytes())
