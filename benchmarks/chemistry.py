"""Benzene against its published energy and the speed-up of `features` on two cores."""

import tempfile

import numpy as np

from benchmarks.common import public_data, time_command
from jaxmodels.chem.dft import gap_eV, kohn_sham


def benzene() -> None:
    directions = [np.array([np.cos(angle), np.sin(angle), 0]) for angle in np.arange(6) * np.pi / 3]
    atoms = [(symbol, radius * way) for symbol, radius in (("C", 1.396), ("H", 1.396 + 1.086)) for way in directions]
    solved = kohn_sham(atoms).run()
    print(f"benzene: {solved.e_tot:.5f} hartree, {gap_eV(solved):.2f} eV; expected -232.25312 and 6.79")


def featurising_seconds(data: str, column: str, workers: int) -> float:
    with tempfile.TemporaryDirectory() as cache:
        options = ("--smiles", column, "--workers", workers)
        return time_command("features", data, *options, environment={"JAXMODELS_CACHE": cache}).seconds


def main() -> None:
    benzene()
    if polymers := public_data("polymers/bicerano_tg.csv"):
        one, two = (featurising_seconds(str(polymers), "SMILES", workers) for workers in (1, 2))
        print(f"304 polymers: {one:.0f} s on one core, {two:.0f} s on two: {one / two:.2f}×")
