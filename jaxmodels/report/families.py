"""Predicted curves for the sliders of TGA and fire reports, whose models do not run in a browser."""

from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from jaxmodels.report.style import shortened
from jaxmodels.search.runs import Run
from jaxmodels.tga.model import material_name
from jaxmodels.tga.runs import TgaRun

MOST_MATERIALS = 20


def tga_family(run: TgaRun) -> dict[str, Any]:
    model = run.model
    rates, celsius = np.unique(np.geomspace(*model.rates_K_min, 13)), np.linspace(model.from_C, model.to_C, 120)

    def curve(rate: float, fractions: np.ndarray) -> Any:
        predicted = model.predict(celsius * 60 / rate, celsius, fractions)
        return predicted[["mass_pct", "mass_lo", "mass_hi"]].T.round(2).to_numpy().tolist()

    families = [
        {"name": material_name(model.components, row), "label": "Mass (%)", "curves": [curve(r, row) for r in rates]}
        for row in model.fractions[:MOST_MATERIALS]
    ]
    axes = {"along": "Temperature (°C)", "at": celsius.tolist(), "slider": "Heating rate (K/min)"}
    return axes | {"settings": rates.tolist(), "families": families}


def fire_family(run: Run) -> dict[str, Any]:
    polymers, thicknesses, fluxes = (
        run.data["smiles"].unique()[:MOST_MATERIALS],
        [2, 3, 6, 12, 25],
        np.arange(25, 101, 7.5),
    )
    rows = pd.DataFrame(product(polymers, thicknesses, fluxes), columns=["smiles", "thickness_mm", "heat_flux_kW_m2"])
    predicted, families = run.predict(rows), []
    for target in run.model.targets:
        values = predicted[[f"{target.name}_{part}" for part in ("pred", "lo", "hi")]].round(1).to_numpy()
        for smiles, curves in zip(polymers, values.reshape(len(polymers), len(thicknesses), -1, 3), strict=True):
            name = f"{target.name} of {shortened(smiles, 60)}"
            families.append({"name": name, "label": target.name, "curves": curves.swapaxes(1, 2).tolist()})
    axes = {"along": "Heat flux (kW/m²)", "at": fluxes.tolist(), "slider": "Thickness (mm)"}
    return axes | {"settings": thicknesses, "families": families}
