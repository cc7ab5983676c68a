"""Heat release from the oxygen that a fire consumes (ISO 5660-1; Janssens, 1991)."""

from typing import NamedTuple

import numpy as np

KJ_PER_KG_OXYGEN = 13_100  # nearly the same for every organic fuel (Huggett)
OXYGEN_TO_AIR_MASS = 1.10  # the ratio of their molar masses
EXPANSION = 1.105  # moles of gas for each mole of air, once its oxygen is all burnt
UNBURNT_CO = 0.172  # the heat that CO would still give, as a share of that of the oxygen it would take


class Gas(NamedTuple):
    """Mole fractions in dried gas. Where CO₂ was scrubbed out before the oxygen was measured, the last two are 0."""

    oxygen: np.ndarray | float
    dioxide: np.ndarray | float = 0.0
    monoxide: np.ndarray | float = 0.0


@np.errstate(divide="ignore", invalid="ignore")  # an analyser that drops out reads 0
def heat_release_kW(flow_kg_s: np.ndarray, gas: Gas, ambient: Gas) -> np.ndarray:
    """CO₂ dilutes the oxygen. Ignoring it in gas that was not scrubbed overstates the heat by a tenth or more."""
    nitrogen = 1 - gas.oxygen - gas.dioxide - gas.monoxide
    ambient_nitrogen = 1 - ambient.oxygen - ambient.dioxide - ambient.monoxide
    depletion = 1 - (gas.oxygen / nitrogen) / (ambient.oxygen / ambient_nitrogen)
    burnt = depletion - UNBURNT_CO * (1 - depletion) * (gas.monoxide - ambient.monoxide) / gas.oxygen
    air_kg_s = flow_kg_s / (1 + (EXPANSION - 1) * depletion)
    return np.asarray(KJ_PER_KG_OXYGEN * OXYGEN_TO_AIR_MASS * ambient.oxygen * air_kg_s * burnt)
