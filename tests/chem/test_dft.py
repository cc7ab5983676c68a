import numpy as np
import pandas as pd
import pytest
from scipy.spatial.transform import Rotation

from jaxmodels.chem.dft import DftJob
from jaxmodels.chem.shapes import conformer
from jaxmodels.chem.symmetry import straightened, symmetry_number
from jaxmodels.runs.run import open_run

pytestmark = pytest.mark.slow

KJ_PER_HARTREE = 2625.5
SYMMETRY_NUMBERS = {"C": 12, "c1ccccc1": 12, "O": 2, "N": 3, "CC": 6, "C=C": 4, "CO": 1, "O=C=O": 2, "C#N": 1, "CCl": 3}


@pytest.mark.filterwarnings("ignore:Optimal rotation")
@pytest.mark.parametrize(("smiles", "expected"), SYMMETRY_NUMBERS.items())
def test_symmetry_is_found_in_an_inexact_geometry(smiles, expected):
    molecule = conformer(smiles, relaxing_steps=2000)
    elements = np.array([atom.GetSymbol() for atom in molecule.GetAtoms()])
    positions = Rotation.random(rng=0).apply(molecule.GetConformer().GetPositions())
    positions += np.random.default_rng(0).normal(0, 0.003, positions.shape)
    assert symmetry_number(elements, straightened(positions)) == expected


@pytest.mark.parametrize(("smiles", "kJ_mol"), [("C", 72.7), ("O=C=O", -23.9)])
def test_the_thermal_correction_is_near_that_of_the_full_method(smiles, kJ_mol):
    _, energy, free_energy = DftJob(smiles).run(600).values
    assert (free_energy - energy) * KJ_PER_HARTREE == pytest.approx(kJ_mol, abs=2)


def test_a_sweep_learns_from_the_gap_and_predicts_with_it(command, tmp_path):
    gases = pd.DataFrame({"gas": np.repeat(["[H][H]", "O", "C", "N", "F", "[He]"], 4), "dose": np.tile(range(4), 6)})
    gases.assign(y=gases["dose"] + gases["gas"].str.len()).to_csv(tmp_path / "gases.csv", index=False)
    options = ["--target", "y", "--smiles", "gas", "--dft", "--learners", "linear", "--out", tmp_path / "run"]
    assert command("sweep", tmp_path / "gases.csv", *options).code == 0
    run = open_run(tmp_path / "run")
    assert "gas.gap_eV" in [column.name for column in run.model.inputs]
    assert np.diff(run.predict(gases[4:8])["y_pred"]).min() > 0
