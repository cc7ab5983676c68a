"""Mordred's and RDKit's descriptors of one structure, as jobs."""

import re
import warnings
from dataclasses import dataclass
from functools import cache
from importlib import metadata
from typing import Any

import mordred
import numpy as np
from mordred import descriptors as mordred_modules
from rdkit import Chem, rdBase
from rdkit.Chem import Descriptors

from jaxmodels.chem.shapes import conformer
from jaxmodels.chem.structures import RING_BACKBONE_ATOMS
from jaxmodels.workers.jobs import PythonJob

# Raise the number when any value changes.
METHOD = f"1, Mordred {metadata.version('mordredcommunity')}, RDKit {rdBase.rdkitVersion}"
NO_PATH = 1e8  # RDKit's distance between atoms that no bonds join; no meaningful descriptor is so large
# Mordred's modules and RDKit's functions that would take that distance for a real one.
NEED_PATHS = {"TopologicalIndex", "WienerIndex", "BalabanJ", "EccentricConnectivityIndex", "MolecularDistanceEdge"}
# Their time doubles with each ring, and in a polymer they would mostly measure the ring that it was closed into.
WALK_EVERY_PATH, MOST_RINGS = {"DetourMatrix", "MolecularId"}, 8
# Ipc and AvgIpc overflow, and lose all their digits, in large molecules.
RDKIT = {f"rdkit_{name}": function for name, function in Descriptors.descList if "Ipc" not in name}
RDKIT_FAMILIES = {
    "BCUT2D": "extreme eigenvalue of the Burden matrix",
    "Chi": "molecular connectivity index",
    "Kappa": "Kier shape index",
    "PEOE_VSA": "surface area of atoms in a range of partial charge",
    "SMR_VSA": "surface area of atoms in a range of molar refractivity",
    "SlogP_VSA": "surface area of atoms in a range of logP",
    "FpDensity": "distinct atom environments per atom",
    "MolLogP": "octanol-water partition coefficient",
    "MolMR": "molar refractivity",
    "TPSA": "topological polar surface area",
}


@cache
def calculator(three_d: bool, tangled: bool = False) -> Any:
    wanted = (each for each in mordred.Calculator(mordred_modules).descriptors if each.require_3D == three_d)
    return mordred.Calculator([each for each in wanted if not (tangled and _source(each) in WALK_EVERY_PATH)])


@cache
def names(three_d: bool) -> list[str]:
    return [*map(str, calculator(three_d).descriptors), *([] if three_d else RDKIT)]


def rdkit_description(name: str) -> str:
    """From the function's own documentation, where that is a sentence and not a signature."""
    short = name.removeprefix("rdkit_")
    family = next((words for start, words in RDKIT_FAMILIES.items() if short.startswith(start)), None)
    lines = (line.strip() for line in (RDKIT[name].__doc__ or "").splitlines())
    sentence = next((line for line in lines if line and "->" not in line), None)
    return f"{family} ({short})" if family else sentence or re.sub(r"(?<=[a-z])(?=[A-Z])", " ", short)


@dataclass(frozen=True)
class DescriptorJob(PythonJob):
    """The values for `names(three_d)`, with NaN for those that the molecule does not have."""

    smiles: str
    three_d: bool

    @property
    def result_type(self) -> type[list[float]]:
        return list[float]

    @property
    def seconds(self) -> float:
        return 0.03 + (sum(map(str.isalpha, self.smiles)) / 100) ** 2

    def run(self, data: None) -> list[float]:
        molecule = conformer(self.smiles) if self.three_d else Chem.MolFromSmiles(self.smiles)
        if molecule is None:
            return [np.nan] * len(names(self.three_d))
        with warnings.catch_warnings(action="ignore"), rdBase.BlockLogs():
            values = calculator(self.three_d, _is_tangled(molecule))(molecule).fill_missing().asdict()
            if not self.three_d:
                values |= {name: _or_missing(function, molecule) for name, function in RDKIT.items()}
        numbers = np.array([values.get(name, np.nan) for name in names(self.three_d)], float)
        if "." in self.smiles:
            numbers[_need_paths()] = np.nan
        # Rounded, or scaling would blow the rounding noise in a constant column up into a signal.
        return [round(float(f"{value:.10g}"), 10) if abs(value) < NO_PATH else np.nan for value in numbers]


def _or_missing(function: Any, molecule: Any) -> float:
    try:
        return float(function(molecule))
    except (ArithmeticError, RuntimeError, ValueError):
        return np.nan


def _is_tangled(molecule: Any) -> bool:
    rings = molecule.GetRingInfo().AtomRings()
    return len(rings) > MOST_RINGS or any(len(ring) >= RING_BACKBONE_ATOMS for ring in rings)


def _source(descriptor: Any) -> str:
    return type(descriptor).__module__.removeprefix("mordred.")


def _need_paths() -> list[bool]:
    sources = [_source(each) for each in calculator(False).descriptors]
    return [source in NEED_PATHS for source in (*sources, *(name.removeprefix("rdkit_") for name in RDKIT))]
