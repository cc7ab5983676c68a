import io
import os
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import psutil
import pytest

from jaxmodels.chem.features import describe, dft_features, featurise
from jaxmodels.runs.run import open_run
from jaxmodels.workers.watching import Watcher

pytestmark = pytest.mark.slow

JAXMODELS = (sys.executable, "-m", "jaxmodels.cli")


def test_the_command_on_awkward_molecules(cases):
    command = [*JAXMODELS, "features", cases / "molecules.csv", "--smiles", "smiles"]
    ran = subprocess.run(command, capture_output=True, text=True, check=True)
    assert len(ran.stderr.splitlines()) == 2  # the two faults, and no warning about processes
    frame = pd.read_csv(io.StringIO(ran.stdout), index_col="name").drop(columns="smiles")
    for name, other in (("PE", "PE twice"), ("PP", "PP reversed"), ("PET", "PET cut elsewhere")):
        assert frame.loc[name].equals(frame.loc[other])
    status = frame.pop("status")
    assert list(status.index[status != "ok"]) == ["open ring", "blank"]
    assert frame.loc[["spaces", "salt", "antimony trioxide"], "rdkit_MolWt"].tolist() == pytest.approx(
        [46.07, 115.03, 291.52], abs=0.01
    )
    assert frame.loc["PE", "GeomDiameter"] == pytest.approx(3.07, abs=0.05)  # opposite hydrogens of ethane
    assert frame.loc["salt", ["Diameter", "WPath", "BalabanJ", "GeomDiameter"]].isna().all()
    assert frame.abs().max().max() < 1e8


def test_features_repeat_and_come_from_the_cache(runner, monkeypatch, tmp_path):
    class Counting(Watcher):
        def job_done(self, seconds, was_stored):
            stored.append(was_stored)

    stored = []
    counting = replace(runner, watcher=Counting())
    first = featurise(["CCCCO", None, "OCCCC"], counting)
    assert first.equals(featurise(["CCCCO", None, "OCCCC"], counting))
    assert stored == [False, False, True, True]
    monkeypatch.setenv("JAXMODELS_CACHE", str(tmp_path / "another"))
    assert first.equals(featurise(["CCCCO", None, "OCCCC"], runner))
    assert "GeomDiameter" not in featurise(["CCCCO"], three_d=False)


def test_a_killed_process_is_replaced(runner):
    featurise(["C"], runner)
    for child in psutil.Process().children():
        if "popen_loky" in " ".join(child.cmdline()):
            child.kill()
    featurise(["N"], runner)
    assert featurise(["N"], runner)["nN"][0] == 1


def test_descriptors_in_words():
    assert describe("nN") == describe("resin.nN") == "number of N atoms"
    assert "molecular weight" in describe("rdkit_MolWt")
    assert describe("thickness_mm") == "thickness_mm"


def test_a_time_limit_leaves_no_value_and_nothing_cached(runner, chem_cache):
    frame = dft_features(["O", "[Na+].[Cl-]"], runner, limit_seconds=1e-3)
    assert "not finished" in frame["status"][0]
    assert "salt" in frame["status"][1]
    assert frame.drop(columns="status").isna().all().all()
    assert len(list(chem_cache.iterdir())) == 1


def test_a_private_ray_leaves_its_results_in_the_users_own_cache(tmp_path):
    (tmp_path / "ethanol.csv").write_text("name,smiles\nethanol,CCO\n")
    (home := tmp_path / "home").mkdir()
    usual = {name: value for name, value in os.environ.items() if name not in ("JAXMODELS_CACHE", "XDG_CACHE_HOME")}
    command = [*JAXMODELS, "features", tmp_path / "ethanol.csv", "--smiles", "smiles", "--address", "local"]
    subprocess.check_output([*command, "--workers", "1"], env=usual | {"HOME": str(home)})
    assert len(list(home.rglob("chem/*"))) == 2  # the flat descriptors and the solid ones
    assert not (home / ".ray").exists()


def test_a_dft_job_on_ray(tmp_path):
    (tmp_path / "hydrogen.csv").write_text("name,smiles\nhydrogen,[H][H]\n")
    command = [*JAXMODELS, "features", tmp_path / "hydrogen.csv", "--smiles", "smiles", "--dft", "--address", "local"]
    printed = subprocess.check_output([*command, "--workers", "1"], text=True)
    assert pd.read_csv(io.StringIO(printed))["energy_hartree"][0] == pytest.approx(-1.17854, abs=1e-4)


def test_water_and_then_from_the_cache(command, tmp_path):
    (tmp_path / "water.csv").write_text("name,smiles\nwater,O\n")
    arguments = ["features", tmp_path / "water.csv", "--smiles", "smiles", "--dft"]
    first = command(*arguments)
    assert "1 DFT job" in first.err
    water = pd.read_csv(io.StringIO(first.out)).iloc[0]
    assert water["energy_hartree"] == pytest.approx(-76.41818, abs=1e-5)
    assert water["gap_eV"] == pytest.approx(9.77, abs=0.01)
    assert water["free_energy_hartree"] - water["energy_hartree"] == pytest.approx(0.0037, abs=4e-4)
    assert command(*arguments, "--plot", tmp_path / "water.svg") == (0, first.out, "")
    assert "HOMO-LUMO" in (tmp_path / "water.svg").read_text()


def test_a_model_of_two_columns_of_molecules(command, tmp_path):
    rows = [("C" * n + "O", salt, 14.0 * n + 3 * bool(salt)) for n in range(1, 13) for salt in ("", "[Na+].[Cl-]")]
    rows += [("OCC", "", 28.0), ("c1ccccc", "", 1.0)]
    pd.DataFrame(rows, columns=["alcohol", "salt", "y"]).to_csv(tmp_path / "data.csv", index=False)
    fit = ["fit", tmp_path / "data.csv", "--learner", "forest", "--out", tmp_path / "run", "--json"]
    assert command(*fit, "--target", "z", "--smiles", "alcohol").code == 2
    assert command(*fit, "--target", "y", "--dft").code == 2
    assert list(tmp_path.iterdir()) == [tmp_path / "data.csv"]

    summary = command(*fit, "--target", "y", "--smiles", "salt,alcohol").json
    assert summary["rows"] == 25
    assert summary["scores"]["y"]["r2"] > 0.7
    assert "Set aside (alcohol: the SMILES has an unclosed ring): line 27." in summary["notes"]
    assert "Rows of one molecule in 'alcohol' share a fold: there are 12." in summary["notes"]

    assert open_run(tmp_path / "run").data["alcohol"].tolist() == [alcohol for alcohol, *_ in rows[:-1]]
    assert len(command("optimize", tmp_path / "run", "--maximize", "y", "--json").json["inputs"]["alcohol"]) > 10

    new = pd.DataFrame({"alcohol": ["OCCCCCC", "C(", None], "salt": None})
    new.assign(name=list("abc")).to_csv(tmp_path / "new.csv", index=False)
    good, bad, blank = command("predict", tmp_path / "run", tmp_path / "new.csv", "--json").json
    assert good["y_pred"] == pytest.approx(85, abs=8)
    assert (bad["y_pred"], bad["prediction_note"]) == (None, "alcohol: the SMILES has an unclosed bracket")
    assert (blank["y_pred"], "blank" in blank["prediction_note"]) == (None, True)
    np.testing.assert_allclose(open_run(tmp_path / "run").predict(new)["y_pred"], [good["y_pred"], np.nan, np.nan])


def test_predicting_imports_no_chemistry():
    check = "import sys, jaxmodels.cli.app, jaxmodels.tabular.workflow; assert not {'rdkit', 'jax'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", check], check=True)
