"""A run's parallel steps as materials for the Fire Dynamics Simulator."""

import math
import re
from collections.abc import Iterator, Sequence
from itertools import groupby

from jaxmodels.errors import InputError
from jaxmodels.tga.summary import ParallelStep

LEAST_RESIDUE = 1e-3  # of the mass; less is left out
HEADER = """\
! Parallel steps fitted to TGA by jaxmodels, for a solid of {density:g} kg/m3.
! A is for the rate law A * rho^N_S * exp(-E/RT), where rho is a component's mass in a cubic metre of the solid.
! Versions of FDS whose law has rho/rho(0) in its place need the A that each step's comment gives.
! TGA cannot give the rest. Add CONDUCTIVITY and SPECIFIC_HEAT to each MATL, HEAT_OF_REACTION(1) to each step,
! THICKNESS to each SURF, and a species FUEL.
"""


def fds_input(steps: Sequence[ParallelStep], density_kg_m3: float) -> str:
    if not steps:
        raise InputError("This run has no steps. Fit curves of two or more programmes, without --model paper.")
    if any(step.order is None for step in steps):
        raise InputError("FDS takes only reactions of order n. Fit without --reaction-model.")
    materials = groupby(steps, key=lambda step: step.material)
    lines = [line for name, own in materials for line in _material(name, list(own), density_kg_m3)]
    return HEADER.format(density=density_kg_m3) + "\n".join(lines) + "\n"


def _material(name: str, steps: list[ParallelStep], density: float) -> Iterator[str]:
    """Each step is a component that leaves the same share of residue, in the same volume."""
    label = re.sub(r"[^A-Z0-9]+", "_", name.upper()).strip("_")[:40] or "SAMPLE"
    lost = sum(step.mass_fraction for step in steps)
    residue = 1 - lost if 1 - lost >= LEAST_RESIDUE else 0
    for step in steps:
        order, share = step.order or 1, step.mass_fraction / lost
        factor = math.exp(step.ln_a_per_s)
        yield ""
        yield f"! With rho/rho(0): A(1)={factor * share ** (1 - order):.6E}"
        yield f"&MATL ID='{label}_{step.step}', DENSITY={density:.6g}, ALLOW_SHRINKING=.FALSE., N_REACTIONS=1,"
        yield f"      A(1)={factor * (share * density) ** (1 - order):.6E},"
        yield f"      E(1)={1000 * step.ea_kJ_mol:.1f}, N_S(1)={order:.6f},"
        leaves = f", MATL_ID(1,1)='{label}_RESIDUE', NU_MATL(1,1)={residue:.6f}" if residue else ""
        yield f"      SPEC_ID(1,1)='FUEL', NU_SPEC(1,1)={1 - residue:.6f}{leaves} /"
    if residue:
        yield f"\n&MATL ID='{label}_RESIDUE', DENSITY={residue * density:.6g} /"
    names = ",".join(f"'{label}_{step.step}'" for step in steps)
    shares = ",".join(f"{step.mass_fraction / lost:.6f}" for step in steps)
    yield f"\n&SURF ID='{label}', MATL_ID(1,1:{len(steps)})={names},"
    yield f"      MATL_MASS_FRACTION(1,1:{len(steps)})={shares} /"
