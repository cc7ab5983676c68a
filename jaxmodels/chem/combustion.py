"""What a structure alone says about burning: oxygen demand, heat, char and flame inhibition, all per gram."""

from collections import Counter
from collections.abc import Sequence
from functools import cache

import numpy as np
import pandas as pd
from rdkit import Chem

from jaxmodels.arrays import SameArray
from jaxmodels.chem.structures import OK, parse

ELEMENTS = ("C", "H", "O", "N", "S", "F", "Cl", "Br", "P", "Si")
OXYGEN_MASS, CARBON_MASS = 15.999, 12.011
HEAT_PER_OXYGEN = 13.1  # MJ per kg of oxygen (Huggett), for nearly all organic fuels
CHAR_HEAT = 32.8  # MJ/kg, as carbon
LEAST_FLAMING_HEAT = 1.0  # MJ/kg, so that it has a logarithm
USUAL_FLAMING_HEAT = 20  # MJ/kg
# Oxygen atoms that each atom takes up. A halogen leaves with a hydrogen, which then takes none.
OXYGEN_TAKEN = {"C": 2, "H": 0.5, "O": -1, "S": 2, "P": 2.5, "Si": 2, "B": 1.5}
OXYGEN_TAKEN |= dict.fromkeys(("F", "Cl", "Br", "I"), -0.5)

# How strongly each element quenches the flame, per unit of its mass fraction.
INHIBITION = {"F": 1.5, "Cl": 2.0, "Br": 3.0, "I": 3.0, "P": 8.0}
# Sooty and inhibited flames burn incompletely.
SOOT_LOSS = 0.3  # the share of its heat that a wholly aromatic fuel fails to give
INHIBITION_LOSS = 2  # so an inhibition of 0.5 halves the heat

# Carbon atoms left as char by a benzene ring with 0, 1, 2, ... bonds to the rest, after van Krevelen's tendencies.
RING_CHAR = (0, 1, 4, 6, 9, 9, 9)
BENZENE_ATOMS = 6
SMALL_RING_SHARE = 0.3  # of a benzene ring's char
# Carbon atoms that other groups add to the char, or take from it.
GROUP_CHAR = {
    "[#7](~[#6;r5]=O)~[#6;r5]=O": 4,  # imide
    "[#6]#N": 1,  # nitrile
    "[CX4;!$(C(F)(F)F)]": -1,  # saturated carbon, other than CF3
    "c[CX3](=O)O": -0.7,  # aromatic ester
}
MOST_CHARRED_CARBON = 0.8  # some always leaves as gas
ALL_MATCHES = 100_000  # RDKit stops at 1,000 unless told otherwise

USUAL_FLUX, USUAL_THICKNESS_MM = 50.0, 6.0
SHEET_KG_M2_PER_MM = 1.15
USUAL_BURNING_KG_M2_S = 0.025  # at the usual flux
BURNING_FLUX_EXPONENT = 0.6  # below 1, since the flame heats the surface too


@cache
def combustion_of(smiles: str) -> dict[str, float]:
    """Properties of a valid structure, and the mass fraction of each element in it, by the names of their columns."""
    molecule = Chem.AddHs(Chem.MolFromSmiles(smiles))
    atoms = list(molecule.GetAtoms())
    mass = sum(atom.GetMass() for atom in atoms)
    fractions = Counter[str]()
    for atom in atoms:
        fractions[atom.GetSymbol()] += atom.GetMass() / mass

    oxygen_atoms = sum(OXYGEN_TAKEN.get(atom.GetSymbol(), 0) for atom in atoms)
    demand = max(0.0, OXYGEN_MASS * oxygen_atoms / mass)
    heat = HEAT_PER_OXYGEN * demand
    char = max(CARBON_MASS * _char_carbons(molecule) / mass, 0)
    char = min(char, MOST_CHARRED_CARBON * fractions["C"])
    aromatic = sum(atom.GetMass() for atom in atoms if atom.GetIsAromatic()) / mass
    inhibition = sum(strength * fractions[element] for element, strength in INHIBITION.items())
    efficiency = (1 - SOOT_LOSS * aromatic) / (1 + INHIBITION_LOSS * inhibition)

    properties = {
        "oxygen_demand": demand,
        "heat_of_combustion_MJ_kg": heat,
        "char_fraction": char,
        "aromatic_fraction": aromatic,
        "inhibition": inhibition,
        "flaming_heat_MJ_kg": max(efficiency * (heat - CHAR_HEAT * char), LEAST_FLAMING_HEAT),
    }
    for element in (*ELEMENTS, *fractions):
        properties[f"fraction_{element}"] = float(fractions[element])
    return properties


def elements_of(smiles: str) -> set[str]:
    properties = combustion_of(parse(smiles).smiles)
    present = [name for name, share in properties.items() if name.startswith("fraction_") and share]
    return {name.removeprefix("fraction_") for name in present}


def _char_carbons(molecule: Chem.Mol) -> float:
    """Rings tied into the chain survive as char. Nearby hydrogen and ester links let them escape as gas."""
    carbons = 0.0
    for ring in molecule.GetRingInfo().AtomRings():
        carbons += _ring_char(molecule, ring)
    for group, carbons_each in GROUP_CHAR.items():
        found = molecule.GetSubstructMatches(Chem.MolFromSmarts(group), maxMatches=ALL_MATCHES)
        carbons += carbons_each * len(found)
    return carbons


def _ring_char(molecule: Chem.Mol, ring: tuple[int, ...]) -> float:
    atoms = [molecule.GetAtomWithIdx(index) for index in ring]
    if len(ring) > BENZENE_ATOMS or not all(atom.GetIsAromatic() for atom in atoms):
        return 0
    outside = [neighbour for atom in atoms for neighbour in atom.GetNeighbors() if neighbour.GetIdx() not in ring]
    ties = [neighbour for neighbour in outside if neighbour.GetDegree() > 1]  # not hydrogen or a halogen
    share = 1 if len(ring) == BENZENE_ATOMS else SMALL_RING_SHARE
    return RING_CHAR[len(ties)] * share


def cone_terms(smiles: Sequence[str | None], flux_kW_m2: np.ndarray, thickness_mm: np.ndarray) -> pd.DataFrame:
    """`status`, each structure's properties, and the terms of the scaling laws for a cone-calorimeter test."""
    structures = [parse(each) for each in smiles]
    frame = pd.DataFrame([combustion_of(each.smiles) if each.status == OK else {} for each in structures])
    frame = frame.reindex(columns=list(combustion_of("C")))  # the same columns, whatever the elements
    status = np.where(flux_kW_m2 > 0, [each.status for each in structures], "the heat flux must be above 0")
    status = np.where(thickness_mm <= 0, "the thickness must be above 0", status)

    char = frame["char_fraction"]
    usual_elements = frame[[f"fraction_{element}" for element in ELEMENTS]].sum(axis="columns")
    return frame.assign(
        fraction_other=(1 - usual_elements).round(6),  # so that none is exactly 0
        ln_flaming_heat=np.log(frame["flaming_heat_MJ_kg"] / USUAL_FLAMING_HEAT),
        char_squared=char**2,  # char also shields what lies under it
        sooting=frame["aromatic_fraction"] * (1 - char),
        **specimen_terms(char.to_numpy(float), flux_kW_m2, thickness_mm),
        status=status,
    )


def specimen_terms(char: SameArray, flux_kW_m2: SameArray, thickness_mm: SameArray) -> dict[str, SameArray]:
    """The terms that depend on the test as well as the structure."""
    xp = char.__array_namespace__()
    relative_flux = xp.where(flux_kW_m2 > 0, flux_kW_m2, np.nan) / USUAL_FLUX
    thickness_mm = xp.where(thickness_mm > 0, thickness_mm, USUAL_THICKNESS_MM)
    burning_kg_m2_s = USUAL_BURNING_KG_M2_S * relative_flux**BURNING_FLUX_EXPONENT * (1 - char)
    burning_s = SHEET_KG_M2_PER_MM * thickness_mm / burning_kg_m2_s
    return {
        "ln_flux": xp.log(relative_flux),
        "ln_thickness": xp.log(thickness_mm / USUAL_THICKNESS_MM),
        "ln_burning_180": _ln_share_burning(burning_s, span_s=180),
        "ln_burning_300": _ln_share_burning(burning_s, span_s=300),
    }


def _ln_share_burning(burning_s: SameArray, span_s: float) -> SameArray:
    """The log of a smooth min(1, burning / span): how much of a span passes before the specimen burns out."""
    share: SameArray = -burning_s.__array_namespace__().log1p((span_s / burning_s) ** 2) / 2
    return share
