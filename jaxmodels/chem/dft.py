"""B3LYP/6-31G** through PySCF: a molecule's optimised geometry, and its gap and energies there."""

import time
import warnings
from dataclasses import dataclass
from importlib.util import find_spec
from typing import Any

import numpy as np
from rdkit import Chem
from rdkit.Chem import Descriptors

from jaxmodels.chem.shapes import conformer
from jaxmodels.chem.structures import OK
from jaxmodels.errors import InputError
from jaxmodels.workers.jobs import PythonJob

METHOD = "1, B3LYP/6-31G**, density-fitted"  # raise the number when any value changes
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
HYDROGEN_FUNCTIONS, HEAVY_ATOM_FUNCTIONS = 5, 14  # in 6-31G**


@dataclass(frozen=True)
class Energies:
    status: str
    values: tuple[float, ...] = ()  # for `COLUMNS`; none unless everything converged


def require_pyscf() -> None:
    if not (find_spec("pyscf") and find_spec("berny")):
        raise InputError("DFT needs PySCF and pyberny. Install them with: pip install 'jaxmodels[dft]'")


def kohn_sham(atoms: list[tuple[str, np.ndarray]], charge: int = 0, unpaired: int = 0) -> Any:
    """The calculation, not yet run, for elements at positions in ångström."""
    from pyscf import gto

    numbers = {symbol: gto.charge(symbol) for symbol, _ in atoms}
    basis = {symbol: "6-31g**" if number <= ZINC else "def2-svp" for symbol, number in numbers.items()}
    cores = {symbol: "def2-svp" for symbol, number in numbers.items() if number > KRYPTON}
    molecule = gto.M(atom=atoms, basis=basis, ecp=cores, charge=charge, spin=unpaired, verbose=0)
    return molecule.KS(xc="b3lypg").density_fit().set(chkfile=None)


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
        """Roughly: 150 basis functions take ten minutes, and time goes as their cube."""
        atoms = Chem.AddHs(Chem.MolFromSmiles(self.smiles)).GetAtoms()
        functions = sum(HYDROGEN_FUNCTIONS if atom.GetAtomicNum() == 1 else HEAVY_ATOM_FUNCTIONS for atom in atoms)
        return float(3 + 600 * (functions / 150) ** 3)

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
        with warnings.catch_warnings(action="ignore"):
            method = kohn_sham(
                atoms, charge=Chem.GetFormalCharge(start), unpaired=Descriptors.NumRadicalElectrons(start)
            )
            return _at_minimum(method.set(callback=check_time))


def _at_minimum(method: Any) -> Energies:
    from pyscf.geomopt import berny_solver
    from pyscf.hessian import thermo

    molecule = method.mol
    scanner = method.nuc_grad_method().as_scanner()
    solved = scanner.base  # it holds the latest calculation
    for _ in range(DESCENTS):
        if molecule.natm > 1:
            converged, molecule = berny_solver.kernel(
                scanner.reset(molecule), assert_convergence=False, maxsteps=GEOMETRY_STEPS
            )
            if not converged:
                return Energies("the geometry did not converge")
        solved(molecule)
        if not solved.converged:
            return Energies("the self-consistent field did not converge")
        modes = thermo.harmonic_analysis(molecule, solved.Hessian().kernel())
        imaginary = np.imag(modes["freq_wavenumber"])
        if not (imaginary > NOISE_PER_CM).any():
            free_energy, _unit = thermo.thermo(solved, modes["freq_au"])["G_tot"]
            return Energies(OK, values=(gap_eV(solved), float(solved.e_tot), float(free_energy)))
        downhill = modes["norm_mode"][imaginary.argmax()]
        moved = molecule.atom_coords() + NUDGE_BOHR * downhill / np.abs(downhill).max()
        molecule = molecule.set_geom_(moved, unit="Bohr", inplace=False)
    return Energies("the geometry converged to a saddle point")
