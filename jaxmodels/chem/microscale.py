"""Heat release capacity, total heat and char, as a microscale calorimeter would measure them, from a structure.

Each is the mean of two estimates. Extra trees are the better among structures like those measured. A balance of heat
and char, with a ridge correction, is the safer beyond them. `python -m benchmarks microscale` scores and refits it.
"""

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from rdkit import Chem

from jaxmodels.arrays import Array
from jaxmodels.chem.combustion import ALL_MATCHES, CHAR_HEAT, combustion_of
from jaxmodels.model.steps import Chain, evaluate
from jaxmodels.store.codec import decode

# Saved fire runs take their terms from this model. If it is ever refitted, those terms need new names.
MODEL_FILE = Path(__file__).with_name("microscale.json")
GROUPS = {
    "aromatic CH": "[cH]",
    "aromatic C": "[cH0]",
    "aromatic heteroatom": "[a;!c]",
    "CH3": "[CX4H3]",
    "CH2": "[CX4H2]",
    "CH": "[CX4H1]",
    "C": "[CX4H0]",
    "alkene": "[CX3]=[CX3]",
    "ester": "[CX3](=O)[OX2H0]",
    "amide": "[CX3](=O)[#7]",
    "ketone": "[#6][CX3](=O)[#6]",
    "ether": "[OX2H0;!$(OC=O)]",
    "hydroxyl": "[OX2H]",
    "nitrile": "C#N",
    "sulfone": "S(=O)=O",
    "NH": "[#7;!H0]",
    "imide": "[#7](~[#6;r5]=O)~[#6;r5]=O",
    "leaving group": "[CX4;!H0][CX4][Cl,Br,OH,$(OC=O)]",
    "aliphatic H": "[#1][!a]",
}
PROPERTIES = ("heat_of_combustion_MJ_kg", "char_fraction", "aromatic_fraction", "inhibition")
HEAT, CHAR = 0, 1  # the places of the first two among a structure's features
ELEMENTS = ("fraction_H", "fraction_O", "fraction_N", "fraction_C")
LEAST_HEAT = 0.5  # kJ/g, so that it has a logarithm
LARGEST_CORRECTION = 1.0  # in a logarithm; a ridge would go on for ever beyond the data
LN_RATIOS = (1.0, 4.0)  # of the capacity to the heat: a peak from 370 down to 18 K wide


class Microscale(NamedTuple):
    hrc_J_gK: np.ndarray
    thr_kJ_g: np.ndarray
    char_pct: np.ndarray


class Pair(NamedTuple):
    trees: Chain
    correction: Chain


@dataclass(frozen=True, eq=False)
class MicroscaleModel:
    char: Pair  # the fraction; what it lacks of the group rule's
    heat: Pair  # kJ/g; the log of its ratio to the balance
    capacity: Pair  # its log; the log of its ratio to the heat
    reach: Array  # of 90% of the polymers left out: in the log of the capacity, in kJ/g, and in √char

    def __call__(self, x: np.ndarray) -> Microscale:
        char = (evaluate(self.char.trees, x) + np.clip(x[:, CHAR] + evaluate(self.char.correction, x), 0, 1)) / 2
        balanced = heat_balance(x, char) * np.exp(
            np.clip(evaluate(self.heat.correction, x), -LARGEST_CORRECTION, LARGEST_CORRECTION)
        )
        # The trees know no fuel poorer than their poorest, so the oxygen demand caps them.
        heat = np.minimum((evaluate(self.heat.trees, x) + balanced) / 2, np.maximum(x[:, HEAT], LEAST_HEAT))
        ratio = evaluate(self.capacity.correction, x)
        ln_capacity = (evaluate(self.capacity.trees, x) + np.log(heat) + np.clip(ratio, *LN_RATIOS)) / 2
        return Microscale(np.exp(ln_capacity), heat, 100 * char)

    def interval(self, found: Microscale, side: int) -> Microscale:
        """The lower end for a `side` of -1, and the upper for 1."""
        of_capacity, of_heat, of_char = side * self.reach
        root_char = np.clip(np.sqrt(found.char_pct / 100) + of_char, 0, 1)
        return Microscale(
            found.hrc_J_gK * np.exp(of_capacity), np.maximum(found.thr_kJ_g + of_heat, 0), 100 * root_char**2
        )


@cache
def bundled() -> MicroscaleModel:
    return decode(MicroscaleModel, MODEL_FILE.read_bytes())


@cache
def features_of(smiles: str) -> np.ndarray:
    """Of a valid structure: `PROPERTIES`, its elements, its H/C ratio, and each group's moles in 100 g."""
    properties, molecule = combustion_of(smiles), Chem.AddHs(Chem.MolFromSmiles(smiles))
    mass = sum(atom.GetMass() for atom in molecule.GetAtoms())
    counts = [
        len(molecule.GetSubstructMatches(Chem.MolFromSmarts(each), maxMatches=ALL_MATCHES)) for each in GROUPS.values()
    ]
    hydrogen_to_carbon = min(12 * properties["fraction_H"] / max(properties["fraction_C"], 1e-9), 4)
    whole = [properties[name] for name in (*PROPERTIES, *ELEMENTS)]
    return np.array([*whole, hydrogen_to_carbon, *(100 * count / mass for count in counts)]).round(9)


def heat_balance(x: np.ndarray, char: np.ndarray) -> np.ndarray:
    """The heat of combustion, less what stays in the char."""
    return np.asarray(np.maximum(x[:, HEAT] - CHAR_HEAT * char, LEAST_HEAT))
