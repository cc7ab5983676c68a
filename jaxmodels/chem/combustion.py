"""What a structure alone says about burning: oxygen demand, heat, char and flame inhibition, all per gram."""

from collections import Counter
from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from jaxmodels.chem.structures import OK, parse

HEAT_PER_OXYGEN = 13.1  # MJ per kg of oxygen (Huggett), for nearly all organic fuels
CHAR_HEAT = 32.8  # MJ/kg, as carbon
# Oxygen atoms that each atom takes up. A halogen leaves with a hydrogen, which then takes none.
OXYGEN_TAKEN = {"C": 2, "H": 0.5, "O": -1, "S": 2, "P": 2.5, "Si": 2, "B": 1.5} | dict.fromkeys(
    ("F", "Cl", "Br", "I"), -0.5
)
# How strongly each element quenches the flame, per unit of its mass fraction.
INHIBITION = {"F": 1.5, "Cl": 2.0, "Br": 3.0, "I": 3.0, "P": 8.0}
# Carbon atoms left as char by a benzene ring with 0, 1, 2, ... bonds to the rest, after van Krevelen's tendencies.
RING_CHAR = (0, 1, 4, 6, 9, 9, 9)
USUAL_FLUX, USUAL_THICKNESS_MM = 50.0, 6.0
ELEMENTS = ("C", "H", "O", "N", "S", "F", "Cl", "Br", "P", "Si")


@cache
def combustion_of(smiles: str) -> dict[str, float]:
    """Properties of a valid structure, and the mass fraction of each element in it."""
    from rdkit import Chem

    molecule = Chem.AddHs(Chem.MolFromSmiles(smiles))
    atoms = list(molecule.GetAtoms())
    mass = sum(atom.GetMass() for atom in atoms)
    fractions = Counter[str]()
    for atom in atoms:
        fractions[atom.GetSymbol()] += atom.GetMass() / mass
    demand = max(0.0, 15.999 * sum(OXYGEN_TAKEN.get(atom.GetSymbol(), 0) for atom in atoms) / mass)
    char = min(max(12.011 * _char_carbons(molecule) / mass, 0), 0.8 * fractions["C"])
    aromatic = sum(atom.GetMass() for atom in atoms if atom.GetIsAromatic()) / mass
    inhibition = sum(strength * fractions[element] for element, strength in INHIBITION.items())
    # Sooty and inhibited flames burn incompletely.
    efficiency = (1 - 0.3 * aromatic) / (1 + 2 * inhibition)
    return {
        "oxygen_demand": demand,
        "heat_of_combustion_MJ_kg": HEAT_PER_OXYGEN * demand,
        "char_fraction": char,
        "aromatic_fraction": aromatic,
        "inhibition": inhibition,
        "flaming_heat_MJ_kg": max(efficiency * (HEAT_PER_OXYGEN * demand - CHAR_HEAT * char), 1.0),
    } | {f"fraction_{element}": share for element, share in (dict.fromkeys(ELEMENTS, 0.0) | fractions).items()}


def elements_of(smiles: str) -> set[str]:
    properties = combustion_of(parse(smiles).smiles)
    return {
        name.removeprefix("fraction_") for name, share in properties.items() if name.startswith("fraction_") and share
    }


def _char_carbons(molecule: Any) -> float:
    """Rings tied into the chain survive as char. Nearby hydrogen and ester links let them escape as gas."""
    from rdkit import Chem

    def count(pattern: str) -> int:
        return len(molecule.GetSubstructMatches(Chem.MolFromSmarts(pattern), maxMatches=100_000))

    kept = 0.0
    for ring in molecule.GetRingInfo().AtomRings():
        atoms = [molecule.GetAtomWithIdx(index) for index in ring]
        if len(ring) <= 6 and all(atom.GetIsAromatic() for atom in atoms):
            outside = [n for atom in atoms for n in atom.GetNeighbors() if n.GetIdx() not in ring]
            ties = sum(neighbour.GetDegree() > 1 for neighbour in outside)
            kept += RING_CHAR[ties] * (1 if len(ring) == 6 else 0.3)
    imides, nitriles = count("[#7](~[#6;r5]=O)~[#6;r5]=O"), count("[#6]#N")
    return kept + 4 * imides + nitriles - count("[CX4;!$(C(F)(F)F)]") - 0.7 * count("c[CX3](=O)O")


def cone_terms(smiles: Sequence[str | None], flux_kW_m2: np.ndarray, thickness_mm: np.ndarray) -> pd.DataFrame:
    """`status`, each structure's properties, and the terms of the scaling laws for a cone-calorimeter test."""
    structures = [parse(each) for each in smiles]
    frame = pd.DataFrame([combustion_of(each.smiles) if each.status == OK else {} for each in structures])
    frame = frame.reindex(columns=list(combustion_of("C")))
    status = np.where(flux_kW_m2 > 0, [each.status for each in structures], "the heat flux must be above 0")
    status = np.where(thickness_mm <= 0, "the thickness must be above 0", status)
    flux, char = np.where(flux_kW_m2 > 0, flux_kW_m2, np.nan) / USUAL_FLUX, frame["char_fraction"]
    thickness = np.where(thickness_mm > 0, thickness_mm, USUAL_THICKNESS_MM)
    # Burning takes about 25 g/m² a second at the usual flux, from a sheet of 1.15 kg/m² per mm.
    burning_s = 1.15 * thickness / (0.025 * flux**0.6 * (1 - char))
    return frame.assign(
        fraction_other=(1 - frame[[f"fraction_{element}" for element in ELEMENTS]].sum(axis="columns")).round(6),
        ln_flaming_heat=np.log(frame["flaming_heat_MJ_kg"] / 20),
        char_squared=char**2,  # char also shields what lies under it
        sooting=frame["aromatic_fraction"] * (1 - char),
        ln_flux=np.log(flux),
        ln_thickness=np.log(thickness / USUAL_THICKNESS_MM),
        **{f"ln_burning_{span}": -np.log1p((span / burning_s) ** 2) / 2 for span in (180, 300)},
        status=status,
    )
