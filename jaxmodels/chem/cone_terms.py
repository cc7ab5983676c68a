"""The terms from which a cone-calorimeter test is predicted."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from jaxmodels.arrays import SameArray
from jaxmodels.chem import microscale
from jaxmodels.chem.combustion import ELEMENTS, LEAST_FLAMING_HEAT, USUAL_FLAMING_HEAT, combustion_of, flame_efficiency
from jaxmodels.chem.structures import OK, Structure, parse

DOES_NOT_BURN = "it has too little fuel to ignite"
LEAST_FUEL = 2.0  # MJ/kg; PTFE, which barely burns, has twice that
USUAL_CAPACITY = 400  # J/(g K)
USUAL_FLUX, USUAL_THICKNESS_MM = 50.0, 6.0
SHEET_KG_M2_PER_MM = 1.15
USUAL_BURNING_KG_M2_S = 0.025  # at the usual flux
BURNING_FLUX_EXPONENT = 0.6  # below 1, since the flame heats the surface too


def burns(smiles: str) -> bool:
    return combustion_of(parse(smiles).smiles)["heat_of_combustion_MJ_kg"] >= LEAST_FUEL


def cone_terms(smiles: Sequence[str | None], flux_kW_m2: np.ndarray, thickness_mm: np.ndarray) -> pd.DataFrame:
    """`status`, each structure's properties, and the terms of the scaling laws for a cone-calorimeter test."""
    structures = [parse(each) for each in smiles]
    frame = pd.DataFrame([combustion_of(each.smiles) if each.status == OK else {} for each in structures])
    frame = frame.reindex(columns=list(combustion_of("C")))  # the same columns, whatever the elements
    status = np.where(
        frame["heat_of_combustion_MJ_kg"] < LEAST_FUEL, DOES_NOT_BURN, [each.status for each in structures]
    )
    status = np.where(flux_kW_m2 > 0, status, "the heat flux must be above 0")
    status = np.where(thickness_mm <= 0, "the thickness must be above 0", status)

    char = frame["char_fraction"]
    usual_elements = frame[[f"fraction_{element}" for element in ELEMENTS]].sum(axis="columns")
    return frame.assign(
        fraction_other=(1 - usual_elements).round(6),  # so that none is exactly 0
        ln_flaming_heat=np.log(frame["flaming_heat_MJ_kg"] / USUAL_FLAMING_HEAT),
        char_squared=char**2,
        sooting=frame["aromatic_fraction"] * (1 - char),
        **specimen_terms(char.to_numpy(float), flux_kW_m2, thickness_mm),
        **_learned_terms(structures, flame_efficiency(frame["aromatic_fraction"], frame["inhibition"])),
        status=status,
    )


def _learned_terms(structures: Sequence[Structure], efficiency: "pd.Series[float]") -> dict[str, np.ndarray]:
    is_valid = np.array([each.status == OK for each in structures])
    found = np.full((3, len(structures)), np.nan)
    if is_valid.any():
        x = np.array([microscale.features_of(each.smiles) for each in structures if each.status == OK])
        found[:, is_valid] = microscale.bundled()(x)
    capacity, heat, char_pct = found
    return {
        "ln_capacity": np.log(capacity / USUAL_CAPACITY),
        "ln_learned_heat": np.log(np.maximum(heat * efficiency.to_numpy(), LEAST_FLAMING_HEAT) / USUAL_FLAMING_HEAT),
        "learned_char": char_pct / 100,
        "learned_char_squared": (char_pct / 100) ** 2,  # char also shields what lies under it
    }


def specimen_terms(char: SameArray, flux_kW_m2: SameArray, thickness_mm: SameArray) -> dict[str, SameArray]:
    """The terms that depend on the test as well as the structure. Runs in format 1 use the last two."""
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


# The same as formulas, for the report to work out.
_BURNING_S = (
    f"({SHEET_KG_M2_PER_MM} * thickness / ({USUAL_BURNING_KG_M2_S} * (flux / {USUAL_FLUX})^{BURNING_FLUX_EXPONENT}"
    " * (1 - char)))"
)
SPECIMEN_FORMULAS = {
    "ln_flux": f"log(flux / {USUAL_FLUX})",
    "ln_thickness": f"log(thickness / {USUAL_THICKNESS_MM})",
    **{f"ln_burning_{span_s}": f"-log(1 + ({span_s} / {_BURNING_S})^2) / 2" for span_s in (180, 300)},
}


def _ln_share_burning(burning_s: SameArray, span_s: float) -> SameArray:
    """The log of a smooth min(1, burning / span): how much of a span passes before the specimen burns out."""
    share: SameArray = -burning_s.__array_namespace__().log1p((span_s / burning_s) ** 2) / 2
    return share
