"""Mordred's and RDKit's descriptors of one structure, as jobs."""

import platform
import re
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from importlib import metadata

import mordred
import numpy as np
from mordred import descriptors as mordred_modules
from rdkit import Chem, rdBase
from rdkit.Chem import Descriptors

from jaxmodels.chem.shapes import conformer
from jaxmodels.chem.structures import RING_BACKBONE_ATOMS
from jaxmodels.errors import UnlikeWorkerError
from jaxmodels.workers.jobs import PythonJob

# Raise the number when any value changes.
METHOD = f"1, Mordred {metadata.version('mordredcommunity')}, RDKit {rdBase.rdkitVersion}"
VERSIONS = " ".join(
    f"{name}=={version}"
    for name, version in (("rdkit", rdBase.rdkitVersion), ("mordredcommunity", metadata.version("mordredcommunity")))
)
# Caffeine, and a flexible molecule with sulfur, phosphorus and a halogen.
REFERENCE_MOLECULES = ("Cn1cnc2c1c(=O)n(C)c(=O)n2C", "ClCCOP(=O)(O)CCS(=O)(=O)N")
NO_PATH = 1e8  # RDKit's distance between atoms that no bonds join; no meaningful descriptor is so large
# Mordred's modules and RDKit's functions that would take that distance for a real one.
NEED_PATHS = {"TopologicalIndex", "WienerIndex", "BalabanJ", "EccentricConnectivityIndex", "MolecularDistanceEdge"}
# Their time doubles with each ring, and in a polymer they would mostly measure the ring that it was closed into.
WALK_EVERY_PATH = {"DetourMatrix", "MolecularId"}
MOST_RINGS = 8
DIGITS = 10  # beyond them is rounding noise, which scaling would blow up into a signal in a constant column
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
def calculator(three_d: bool, tangled: bool = False) -> mordred.Calculator:
    """Mordred's descriptors that need coordinates, or those that do not."""
    wanted = [each for each in mordred.Calculator(mordred_modules).descriptors if each.require_3D == three_d]
    if tangled:
        wanted = [each for each in wanted if _module_of(each) not in WALK_EVERY_PATH]
    return mordred.Calculator(wanted)


@cache
def names(three_d: bool) -> list[str]:
    from_mordred = [str(each) for each in calculator(three_d).descriptors]
    return from_mordred if three_d else [*from_mordred, *RDKIT]


def rdkit_description(name: str) -> str:
    """From the function's own documentation, where that is a sentence and not a signature."""
    short = name.removeprefix("rdkit_")
    for prefix, family in RDKIT_FAMILIES.items():
        if short.startswith(prefix):
            return f"{family} ({short})"
    for line in (RDKIT[name].__doc__ or "").splitlines():
        if line.strip() and "->" not in line:
            return line.strip()
    return re.sub(r"(?<=[a-z])(?=[A-Z])", " ", short)  # the words of its name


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
        """Roughly: a hundred atoms take a second."""
        atoms = len([character for character in self.smiles if character.isalpha()])
        return 0.03 + (atoms / 100) ** 2

    def run(self, data: "Reference") -> list[float]:
        data.require_same_here()
        return self.values()

    def values(self) -> list[float]:
        molecule = conformer(self.smiles) if self.three_d else Chem.MolFromSmiles(self.smiles)
        if molecule is None:
            return [np.nan] * len(names(self.three_d))
        with warnings.catch_warnings(action="ignore"), rdBase.BlockLogs():
            calculate = calculator(self.three_d, _is_tangled(molecule))
            values = calculate(molecule).fill_missing().asdict()
            if not self.three_d:
                values |= {name: _or_missing(function, molecule) for name, function in RDKIT.items()}
        # Some come from eigenvalues, which NumPy may give as complex numbers.
        numbers = np.array([values.get(name, np.nan) for name in names(self.three_d)], complex).real
        if "." in self.smiles:
            numbers[_need_paths()] = np.nan
        return [_rounded(value) if abs(value) < NO_PATH else np.nan for value in numbers]


@dataclass(frozen=True)
class Reference:
    """What one installation gives for a few molecules."""

    versions: str  # as pip takes them
    values: tuple[float, ...]

    def require_same_here(self) -> None:
        if self.versions != VERSIONS and not np.allclose(self.values, reference().values, equal_nan=True):
            raise UnlikeWorkerError(
                f"The worker on {platform.node()} has {VERSIONS}, which give other descriptors than the launching "
                f"machine's. Install {self.versions} there."
            )


@cache
def reference() -> Reference:
    jobs = (DescriptorJob(smiles, three_d) for smiles in REFERENCE_MOLECULES for three_d in (False, True))
    return Reference(VERSIONS, tuple(value for job in jobs for value in job.values()))


def _rounded(value: float) -> float:
    """To so many significant digits, and no more decimals."""
    return round(float(f"{value:.{DIGITS}g}"), DIGITS)


def _or_missing(descriptor: Callable[[Chem.Mol], float], molecule: Chem.Mol) -> float:
    try:
        return float(descriptor(molecule))
    except (ArithmeticError, RuntimeError, ValueError):
        return np.nan


def _is_tangled(molecule: Chem.Mol) -> bool:
    rings = molecule.GetRingInfo().AtomRings()
    return len(rings) > MOST_RINGS or any(len(ring) >= RING_BACKBONE_ATOMS for ring in rings)


def _module_of(descriptor: mordred.Descriptor) -> str:
    return str(type(descriptor).__module__).removeprefix("mordred.")


def _need_paths() -> list[bool]:
    """For each of `names(three_d=False)`."""
    modules = [_module_of(each) for each in calculator(False).descriptors]
    functions = [name.removeprefix("rdkit_") for name in RDKIT]
    return [name in NEED_PATHS for name in modules + functions]
