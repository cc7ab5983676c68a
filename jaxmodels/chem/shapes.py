"""One repeatable conformer for a molecule."""

from rdkit import Chem, rdBase
from rdkit.Chem import rdDistGeom, rdForceFieldHelpers

SEED = 1
ATTEMPTS = 5  # limits are counts, since a time limit would not repeat
FAILED = -1  # in place of a conformer's number


def conformer(smiles: str, relaxing_steps: int = 200) -> "Chem.Mol | None":
    """The molecule with hydrogens and coordinates, if any are found."""
    if "." in smiles:  # separate parts would be placed on top of each other
        return None
    molecule = Chem.AddHs(Chem.MolFromSmiles(smiles))
    with rdBase.BlockLogs():
        if not _embed(molecule):
            return None
        if rdForceFieldHelpers.MMFFHasAllMoleculeParams(molecule):
            rdForceFieldHelpers.MMFFOptimizeMolecule(molecule, maxIters=relaxing_steps)
    return molecule


def _embed(molecule: Chem.Mol) -> bool:
    """Give a molecule coordinates. Random starts are the second choice: slower, but they cope with large ones."""
    settings = rdDistGeom.ETKDGv3()
    settings.randomSeed = SEED
    settings.maxIterations = ATTEMPTS
    for random_start in (False, True):
        settings.useRandomCoords = random_start
        if rdDistGeom.EmbedMolecule(molecule, settings) != FAILED:
            return True
    return False
