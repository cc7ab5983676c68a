"""Benzene against its published energy and, given a CSV and its SMILES column, the speed-up of `features`."""

import os
import subprocess
import sys
import tempfile
import time

import numpy as np

from jaxmodels.chem.dft import gap_eV, kohn_sham


def benzene() -> None:
    directions = [np.array([np.cos(angle), np.sin(angle), 0]) for angle in np.arange(6) * np.pi / 3]
    atoms = [(symbol, radius * way) for symbol, radius in (("C", 1.396), ("H", 1.396 + 1.086)) for way in directions]
    solved = kohn_sham(atoms).run()
    print(f"benzene: {solved.e_tot:.5f} hartree, {gap_eV(solved):.2f} eV; expected -232.25312 and 6.79")


def featurising_seconds(data: str, column: str, workers: int) -> float:
    command = [sys.executable, "-m", "jaxmodels.cli", "features", data, "--smiles", column, "--workers", str(workers)]
    with tempfile.TemporaryDirectory() as cache:
        began = time.perf_counter()
        subprocess.run(command, env=os.environ | {"JAXMODELS_CACHE": cache}, capture_output=True, check=True)
        return time.perf_counter() - began


if __name__ == "__main__":
    benzene()
    if len(sys.argv) == 3:
        one, two = (featurising_seconds(sys.argv[1], sys.argv[2], workers) for workers in (1, 2))
        print(f"features: {one:.0f} s on one core, {two:.0f} s on two: {one / two:.2f} times faster")
