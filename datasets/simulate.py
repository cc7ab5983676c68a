"""The simulated examples, from known parameters. `python -m jaxmodels.datasets.simulate` writes their files."""

from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.integrate import solve_ivp

# Loss in %, A in 1/s, E in kJ/mol and order, for each step.
POLYMER = ((98.0, 3e15, 240.0, 1.0),)
FIBRE = ((25.0, 1e9, 115.0, 1.5), (52.0, 2e13, 182.0, 1.0))
# D at 65 °C in cm²/s, E in kJ/mol, and Q in g/L × cm, for each variety.
SUGAR = {"A": (1.0e-4, 10.0, 330.0), "B": (0.8e-4, 22.0, 460.0), "C": (0.7e-4, 28.0, 500.0)}


def mass_pct(steps: tuple[tuple[float, ...], ...], time_s: np.ndarray, celsius: np.ndarray) -> np.ndarray:
    """Parallel reactions, integrated numerically, and so independently of the library's own formulas."""
    loss, factor, energy, order = np.transpose(steps)

    def change(time: float, left: np.ndarray) -> np.ndarray:
        kelvin = np.interp(time, time_s, celsius) + 273.15
        return np.asarray(-factor * np.exp(-energy / 8.314462618e-3 / kelvin) * np.maximum(left, 0) ** order)

    span, precise = time_s[[0, -1]], {"rtol": 1e-7, "atol": 1e-9, "max_step": time_s[-1] / 300}
    return np.asarray(100 - loss @ (1 - solve_ivp(change, span, np.ones(len(loss)), "LSODA", time_s, **precise).y))


def tga_curve(rate_K_min: float, fibre_share: float) -> pd.DataFrame:
    """In a blend, the fibre's char raises the polymer's activation energy by up to 4 kJ/mol."""
    celsius = np.arange(30.0, 601, 2)
    time_s = (celsius - celsius[0]) * 60 / rate_K_min
    polymer = tuple((loss, factor, energy + 4 * fibre_share, order) for loss, factor, energy, order in POLYMER)
    mass = (1 - fibre_share) * mass_pct(polymer, time_s, celsius) + fibre_share * mass_pct(FIBRE, time_s, celsius)
    noise = np.random.default_rng([int(rate_K_min), int(100 * fibre_share)]).normal(0, 0.03, len(mass))
    return pd.DataFrame({"time_s": time_s, "temperature_C": celsius, "mass_mg": ((mass + noise) / 10).round(4)})


def plane_source(time_s: np.ndarray, d_cm2_s: float, q: float, distance_cm: float) -> np.ndarray:
    spread = 4 * d_cm2_s * np.maximum(time_s, 1e-100)
    return np.asarray(q / np.sqrt(np.pi * spread) * np.exp(-(distance_cm**2) / spread))


def sugar_readings() -> pd.DataFrame:
    """Read 20 mm from the paste, to the nearest 0.1 g/L; under 0.5 g/L the instrument shows 0."""
    rng, minutes, frames = np.random.default_rng(0), np.arange(15, 241, 15), []
    for (variety, (d, energy, q)), celsius, replicate in product(SUGAR.items(), (50, 65, 80), (1, 2, 3)):
        warmer = np.exp(energy / 8.314462618e-3 * (1 / 338.15 - 1 / (celsius + 273.15)))
        true = plane_source(60.0 * minutes, d * warmer, q, 2)
        sugar = np.where(true < 0.5, 0, np.maximum(true + rng.normal(0, 0.8, len(true)), 0)).round(1)
        labels = {"variety": variety, "temperature_C": celsius, "replicate": replicate}
        frames.append(pd.DataFrame({**labels, "time_min": minutes, "sugar_g_L": sugar}))
    return pd.concat(frames)


def write_examples(folder: Path) -> None:
    sugar_readings().to_csv(folder / "sugar_readings.csv", index=False)
    (folder / "tga").mkdir(exist_ok=True)
    rows = []
    for name, share in {"polymer": 0.0, "blend": 0.5, "fibre": 1.0}.items():
        for rate in (5, 10, 20, 40) if name == "fibre" else (5, 10, 40):
            file = f"tga/simulated_{name}_{rate}.csv"
            tga_curve(rate, share).to_csv(folder / file, index=False)
            rows.append({"file": file, "polymer": 100 - 100 * share, "fibre": 100 * share})
    pd.DataFrame(rows).to_csv(folder / "tga_blends.csv", index=False)


if __name__ == "__main__":
    write_examples(Path(__file__).parent)
