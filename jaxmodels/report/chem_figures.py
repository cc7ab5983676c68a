"""Figures of DFT results."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from jaxmodels.report.style import panels, styled

LONGEST_LABEL = 32


@styled()
def gaps_and_energies(labels: Sequence[str], features: pd.DataFrame) -> Figure:
    """Each molecule that converged, in order of its gap."""
    found = features.set_axis(list(labels)).dropna(subset="gap_eV").sort_values("gap_eV")
    found = found[~found.index.duplicated()]
    places = np.arange(len(found))
    figure, (gaps, energies) = panels(2, size=(4.6, min(40, 1.6 + 0.22 * len(found))))
    gaps.barh(places, found["gap_eV"])
    gaps.set_yticks(
        places, [text if len(text) <= LONGEST_LABEL else f"{text[:LONGEST_LABEL]}…" for text in found.index]
    )
    gaps.set_xlabel("HOMO-LUMO gap (eV)")
    for shift, column, label in ((0.2, "energy_hartree", "total"), (-0.2, "free_energy_hartree", "free, 298.15 K")):
        energies.barh(places + shift, found[column], 0.4, label=label)
    energies.set(xlabel="Energy (hartree)", yticks=[], ylim=gaps.get_ylim())
    figure.legend(loc="outside lower right", ncols=2)
    figure.suptitle("B3LYP/6-31G**")
    return figure
