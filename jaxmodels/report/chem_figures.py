"""Charts of DFT results."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from jaxmodels.report.charts import ORANGE, Axis, Chart, Series, shortened

METHOD = "B3LYP/6-31G**"


def gaps_and_energies(labels: Sequence[str], features: pd.DataFrame) -> list[Chart]:
    """Each molecule that converged, in order of its gap."""
    found = features.set_axis(list(labels)).dropna(subset="gap_eV").sort_values("gap_eV")
    found = found[~found.index.duplicated()]
    places, molecules = np.arange(len(found)), Axis(names=list(map(shortened, found.index)))
    energies = [
        Series(found["energy_hartree"], places, "bars", "total"),
        Series(found["free_energy_hartree"], places, "points", "free, 298.15 K", ORANGE),
    ]
    return [
        Chart(Axis("HOMO-LUMO gap (eV)"), molecules, [Series(found["gap_eV"], places, "bars")], METHOD),
        Chart(Axis("Energy (hartree)"), molecules, energies, METHOD),
    ]
