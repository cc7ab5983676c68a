"""Figures of DFT results."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from jaxmodels.report.style import panels, styled

LONGEST_LABEL = 32
TALLEST_INCHES = 40
BAR_HEIGHT = 0.4  # of the two energies, which share a row


@styled()
def gaps_and_energies(labels: Sequence[str], features: pd.DataFrame) -> Figure:
    """Each molecule that converged, in order of its gap."""
    found = features.set_axis(list(labels)).dropna(subset="gap_eV").sort_values("gap_eV")
    found = found[~found.index.duplicated()]
    places = np.arange(len(found))
    height = min(TALLEST_INCHES, 1.6 + 0.22 * len(found))
    figure, (gaps, energies) = panels(2, size=(4.6, height))

    gaps.barh(places, found["gap_eV"])
    gaps.set_yticks(places, [_cut(label) for label in found.index])
    gaps.set_xlabel("HOMO-LUMO gap (eV)")

    energies.barh(places + BAR_HEIGHT / 2, found["energy_hartree"], BAR_HEIGHT, label="total")
    energies.barh(places - BAR_HEIGHT / 2, found["free_energy_hartree"], BAR_HEIGHT, label="free, 298.15 K")
    energies.set(xlabel="Energy (hartree)", yticks=[], ylim=gaps.get_ylim())
    figure.legend(loc="outside lower right", ncols=2)
    figure.suptitle("B3LYP/6-31G**")
    return figure


def _cut(label: str) -> str:
    return label if len(label) <= LONGEST_LABEL else f"{label[:LONGEST_LABEL]}…"
