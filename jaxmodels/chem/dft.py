"""B3LYP/6-31G** through PySCF: a molecule's optimised geometry, and its gap and energies there."""

import time
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from importlib.util import find_spec
from typing import Any

import numpy as np
from rdkit import Chem
from rdkit.Chem import Descriptors

from jaxmodels.chem.shapes import conformer
from jaxmodels.chem.structures import OK
from jaxmodels.chem.symmetry import straightened, symmetry_number
from jaxmodels.errors import InputError
from jaxmodels.workers.jobs import PythonJob

METHOD = "2, B3LYP/6-31G**, density-fitted"  # raise the number when any value changes
COLUMNS = {
    "gap_eV": "HOMO-LUMO gap by DFT",
    "energy_hartree": "total electronic energy by DFT",
    "free_energy_hartree": "Gibbs free energy at 298.15 K and 1 atm by DFT",
}
LIMIT_SECONDS = 3600.0
ZINC, KRYPTON = 30, 36  # 6-31G** ends at the one; def2-SVP needs core potentials after the other
NOISE_PER_CM = 50  # the integration grid alone gives a free rotor an imaginary frequency up to about this
DESCENTS = 3  # a symmetric start can end on a saddle point, from which the search goes on
NUDGE_BOHR = 0.3  # off a saddle point, for the atom that moves furthest
FORCE_FIELD_STEPS = 2000  # they cost nothing beside one step of DFT
GEOMETRY_STEPS = 100
UNPOLARISED = ("C", "H")  # for vibrations. Without d functions on the others, amines go flat and sulfones slack.
COARSE_GRID = 1
RESPONSE_TOLERANCE = 1e-3  # of the Hessian's coupled equations, which the default solves far past any use
ROOM_K = 298.15
HYDROGEN_FUNCTIONS, HEAVY_ATOM_FUNCTIONS = 5, 14  # in 6-31G**


Atoms = list[tuple[str, np.ndarray]]  # elements at positions in ångström


class _UnconvergedError(Exception):
    pass


@dataclass(frozen=True)
class Energies:
    status: str
    values: tuple[float, ...] = ()  # for `COLUMNS`; none unless everything converged


def require_pyscf() -> None:
    if not (find_spec("pyscf") and find_spec("berny")):
        raise InputError(
            "DFT needs two more libraries, and Linux or macOS: pip install --only-binary pyscf pyscf pyberny"
        )


def kohn_sham(atoms: Atoms, charge: int = 0, unpaired: int = 0, rough: bool = False) -> Any:
    """The calculation, not yet run. A rough one is good for vibrations, and its Hessian is far cheaper."""
    from pyscf import gto

    numbers = {symbol: gto.charge(symbol) for symbol, _ in atoms}
    basis = {symbol: "6-31g**" if number <= ZINC else "def2-svp" for symbol, number in numbers.items()}
    if rough:
        basis |= dict.fromkeys(UNPOLARISED, "6-31g")
    cores = {symbol: "def2-svp" for symbol, number in numbers.items() if number > KRYPTON}
    molecule = gto.M(atom=atoms, basis=basis, ecp=cores, charge=charge, spin=unpaired, verbose=0)
    method = molecule.KS(xc="b3lypg").density_fit().set(chkfile=None, conv_tol_cpscf=RESPONSE_TOLERANCE)
    if rough:
        method.grids.level = COARSE_GRID
    return method


def gap_eV(solved: Any) -> float:
    from pyscf.data.nist import HARTREE2EV

    levels = np.ravel(solved.mo_energy)  # of both spins, for a radical
    is_filled = np.ravel(solved.mo_occ) > 0
    homo, lumo = levels[is_filled].max(), levels[~is_filled].min()
    return float((lumo - homo) * HARTREE2EV)


@dataclass(frozen=True)
class DftJob(PythonJob):
    """Its shared data is the time limit. Running out of time is an error, so it is not cached."""

    smiles: str

    @property
    def result_type(self) -> type[Energies]:
        return Energies

    @property
    def seconds(self) -> float:
        """Roughly: benzene's 114 basis functions take a minute, and time goes as their cube."""
        atoms = Chem.AddHs(Chem.MolFromSmiles(self.smiles)).GetAtoms()
        functions = sum(HYDROGEN_FUNCTIONS if atom.GetAtomicNum() == 1 else HEAVY_ATOM_FUNCTIONS for atom in atoms)
        return float(3 + 60 * (functions / 114) ** 3)

    def run(self, data: float) -> Energies:
        deadline = time.monotonic() + data

        def check_time(_: object) -> None:
            if time.monotonic() > deadline:
                raise TimeoutError(f"not finished in {data / 60:g} minutes")

        if "." in self.smiles:
            return Energies("a salt or mixture has no one geometry")
        start = conformer(self.smiles, relaxing_steps=FORCE_FIELD_STEPS)
        if start is None:
            return Energies("no starting geometry was found")
        symbols = [atom.GetSymbol() for atom in start.GetAtoms()]
        atoms = list(zip(symbols, start.GetConformer().GetPositions(), strict=True))
        charge, unpaired = Chem.GetFormalCharge(start), Descriptors.NumRadicalElectrons(start)

        def method(atoms: Atoms, rough: bool) -> Any:
            return kohn_sham(atoms, charge, unpaired, rough).set(callback=check_time)

        try:
            with warnings.catch_warnings(action="ignore"):
                return _at_minimum(method, atoms)
        except _UnconvergedError as cause:
            return Energies(str(cause))


def _at_minimum(method: Callable[[Atoms, bool], Any], atoms: Atoms) -> Energies:
    """The rough method finds the minimum and its vibrations; the full one goes on from there."""
    from pyscf.data.nist import BOHR
    from pyscf.hessian import thermo

    symbols = [symbol for symbol, _ in atoms]
    for _ in range(DESCENTS):
        rough = _optimised(method(atoms, True))
        positions = rough.mol.atom_coords(unit="Angstrom")
        modes = thermo.harmonic_analysis(rough.mol, rough.Hessian().kernel())
        imaginary = np.imag(modes["freq_wavenumber"])
        if not (imaginary > NOISE_PER_CM).any():
            full = _optimised(method(list(zip(symbols, positions, strict=True)), False))
            free_energy = full.e_tot + _thermal_hartree(rough, modes["freq_au"])
            return Energies(OK, values=(gap_eV(full), float(full.e_tot), float(free_energy)))
        downhill = modes["norm_mode"][imaginary.argmax()]
        atoms = list(zip(symbols, positions + NUDGE_BOHR * BOHR * downhill / np.abs(downhill).max(), strict=True))
    raise _UnconvergedError("the geometry converged to a saddle point")


def _optimised(method: Any) -> Any:
    """The calculation, solved where its forces vanish."""
    from pyscf.geomopt import berny_solver

    molecule = method.mol
    scanner = method.nuc_grad_method().as_scanner()
    if molecule.natm > 1:
        converged, molecule = berny_solver.kernel(scanner, assert_convergence=False, maxsteps=GEOMETRY_STEPS)
        if not converged:
            raise _UnconvergedError("the geometry did not converge")
    positions = straightened(molecule.atom_coords(unit="Angstrom"))
    solved = scanner.base  # it holds the latest calculation
    solved(molecule.set_geom_(positions, unit="Angstrom", inplace=False))
    if not solved.converged:
        raise _UnconvergedError("the self-consistent field did not converge")
    return solved


def _thermal_hartree(solved: Any, frequencies: np.ndarray) -> float:
    """G less the electronic energy. PySCF's own symmetry number sees only exact symmetry, so ours replaces it."""
    from pyscf.data.nist import BOLTZMANN, HARTREE2J
    from pyscf.hessian import thermo

    found = {name: value for name, (value, _unit) in thermo.thermo(solved, frequencies, ROOM_K).items()}
    turns = symmetry_number(np.array(solved.mol.elements), solved.mol.atom_coords(unit="Angstrom"))
    recounted = BOLTZMANN * ROOM_K / HARTREE2J * np.log(turns / found["sym_number"])
    return float(found["G_tot"] - solved.e_tot + recounted)
