"""One repeatable conformer for a molecule."""

from typing import Any

from rdkit import Chem, rdBase
from rdkit.Chem import rdDistGeom, rdForceFieldHelpers


def conformer(smiles: str, relaxing_steps: int = 200) -> Any:
    """The molecule with hydrogens and coordinates, or None. Limits are counts, since a time limit would not repeat."""
    if "." in smiles:  # separate parts would be placed on top of each other
        return None
    molecule, settings = Chem.AddHs(Chem.MolFromSmiles(smiles)), rdDistGeom.ETKDGv3()
    settings.randomSeed, settings.maxIterations = 1, 5
    with rdBase.BlockLogs():
        for settings.useRandomCoords in (False, True):
            if rdDistGeom.EmbedMolecule(molecule, settings) == 0:
                if rdForceFieldHelpers.MMFFHasAllMoleculeParams(molecule):
                    rdForceFieldHelpers.MMFFOptimizeMolecule(molecule, maxIters=relaxing_steps)
                return molecule
    return None
