"""Molecules as points, near each other when they are alike. Far quicker than descriptors."""

from collections.abc import Sequence

import numpy as np
from rdkit import Chem
from rdkit.Chem import Descriptors, rdFingerprintGenerator

from jaxmodels.chem.structures import OK, parse

BITS = 1_024
MOST_DIMENSIONS = 64
BULK = (Descriptors.MolWt, Descriptors.MolLogP, Descriptors.TPSA)  # which tell a series' members apart
BULK_SCALE = 0.25


def likeness(smiles: Sequence[str]) -> np.ndarray:
    """A row for each: its Morgan counts at unit length, and a few bulk properties. A bad SMILES gets NaN."""
    generator = rdFingerprintGenerator.GetMorganGenerator(radius=2, fpSize=BITS)
    structures = [parse(each) for each in smiles]
    molecules = [Chem.MolFromSmiles(each.smiles) for each in structures if each.status == OK]
    if not molecules:
        return np.full((len(smiles), 1), np.nan)
    counts = np.sqrt([generator.GetCountFingerprintAsNumPy(each) for each in molecules])
    bulk = np.array([[describe(each) for describe in BULK] for each in molecules])
    bulk *= BULK_SCALE / np.where(np.ptp(bulk, axis=0) > 1e-9, bulk.std(axis=0), np.inf)
    points = np.hstack([counts / np.linalg.norm(counts, axis=1, keepdims=True), bulk])
    points -= points.mean(axis=0)
    left, sizes, _ = np.linalg.svd(points[:, np.append(points[:, :-1].any(axis=0), True)], full_matrices=False)
    leading = (left * sizes)[:, :MOST_DIMENSIONS]
    found = np.full((len(smiles), leading.shape[1]), np.nan)
    found[[each.status == OK for each in structures]] = leading
    return found
