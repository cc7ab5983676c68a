"""What a structure alone says about burning: oxygen demand, heat, char and flame inhibition, all per gram."""

from collections import Counter
from functools import cache
from typing import TypeVar

import pandas as pd
from rdkit import Chem

from jaxmodels.chem.structures import parse

Share = TypeVar("Share", float, "pd.Series[float]")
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
    efficiency = flame_efficiency(aromatic, inhibition)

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


def flame_efficiency(aromatic: Share, inhibition: Share) -> Share:
    return (1 - SOOT_LOSS * aromatic) / (1 + INHIBITION_LOSS * inhibition)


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
