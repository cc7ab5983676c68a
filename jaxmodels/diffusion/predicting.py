"""What a run's diffusivities predict: a curve or the time to a reading, also at another size or temperature."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from jaxmodels.diffusion.solutions import shapes
from jaxmodels.diffusion.spec import DiffusionSpec, Query
from jaxmodels.errors import InputError
from jaxmodels.physics import GAS_CONSTANT, ZERO_C

FOURIERS = np.geomspace(1e-8, 1e5, 4000)  # over which a reading is sought
LINE_SHARES = np.linspace(0, 1, 101)
NEARLY_DONE = 0.99  # of a solid's change, where its curve ends unless --until-s says
PAST_THE_PEAK = 3.0  # the same as a Fourier number, for a plane source, which peaks at 0.5
ROUNDING_K = 1e-6  # so that a measured temperature is no extrapolation
Fit = Mapping[Any, Any]  # a row of fits.csv


def predict(fits: pd.DataFrame, labels: list[str], spec: DiffusionSpec, query: Query) -> pd.DataFrame:
    fixed = fits.dropna(subset="d_cm2_s")
    if query.at_C is not None:
        fixed, labels = _at_temperature(fixed, labels, query.at_C)
    if fixed.empty:
        raise InputError("No curve of this run fixes a diffusivity, so there is nothing to predict from.")
    one = _curve if query.target is None else _time_to_target
    frames = [one(fit, spec, query).assign(**{name: fit[name] for name in labels}) for fit in fixed.to_dict("records")]
    found = pd.concat(frames, ignore_index=True)
    return found[[*labels, *found.columns.drop(labels)]]


def _at_temperature(fits: pd.DataFrame, labels: list[str], celsius: float) -> tuple[pd.DataFrame, list[str]]:
    """D from each group's Arrhenius line, and all else from its curve at the nearest temperature."""
    if "d0_cm2_s" not in fits or fits["d0_cm2_s"].isna().all():
        raise InputError("--at-C needs an Arrhenius line. Fit curves at several temperatures, with --temperature.")
    lines = fits.dropna(subset="d0_cm2_s").assign(group=0)
    others = [name for name in labels if not _is_temperature(lines, name)]
    kelvin = celsius + ZERO_C
    measured = lines.groupby([*others, "group"])["kelvin"]
    is_beyond = (kelvin < measured.transform("min") - ROUNDING_K) | (kelvin > measured.transform("max") + ROUNDING_K)
    d = lines["d0_cm2_s"] * np.exp(-lines["ea_kJ_mol"] / GAS_CONSTANT / kelvin)
    moved = lines.assign(d_cm2_s=d, d_lo_cm2_s=np.nan, d_hi_cm2_s=np.nan, at_C=celsius, extrapolating=is_beyond)
    nearest_first = moved.iloc[np.argsort((lines["kelvin"] - kelvin).abs(), kind="stable")]
    return nearest_first.drop_duplicates([*others, "group"]).sort_index(), [*others, "at_C", "extrapolating"]


def _is_temperature(lines: pd.DataFrame, label: str) -> bool:
    """By its values, since --temperature may have been any of a column's names."""
    return len(lines[[label, "kelvin"]].drop_duplicates()) == lines[label].nunique() == lines["kelvin"].nunique()


def _reading(fit: Fit, spec: DiffusionSpec, query: Query, fouriers: np.ndarray) -> np.ndarray:
    distance_cm = (query.distance_mm or spec.distance_mm) / 10
    if spec.geometry == "plane-source":
        pulse = shapes(spec.geometry, 0.0, fouriers, np)[:, 0]
        return np.asarray(fit["q"] / (2 * np.sqrt(np.pi) * distance_cm) * np.exp(-0.25) * pulse)
    resistance = spec.distance_mm / 10 / distance_cm / fit.get("biot", spec.biot or np.inf)  # the film stays as it was
    mixed = shapes(spec.geometry, 0.0, fouriers, np, spec.solid_to_liquid, resistance)
    return np.asarray(mixed @ [fit["initial"], fit["equilibrium"]])


def _seconds_per_fourier(fit: Fit, spec: DiffusionSpec, query: Query, which: str = "d_cm2_s") -> float:
    return float(((query.distance_mm or spec.distance_mm) / 10) ** 2 / fit[which])


def _fourier_on_reaching(reading: float, fit: Fit, spec: DiffusionSpec, query: Query) -> float:
    """NaN if it never does."""
    readings = _reading(fit, spec, query, FOURIERS)
    way = 1 if spec.geometry == "plane-source" else np.sign(fit["equilibrium"] - fit["initial"])
    furthest = np.maximum.accumulate(way * readings)
    return float(np.exp(np.interp(way * reading, furthest, np.log(FOURIERS), left=-np.inf, right=np.nan)))


def _curve(fit: Fit, spec: DiffusionSpec, query: Query) -> pd.DataFrame:
    scale_s, last = _seconds_per_fourier(fit, spec, query), PAST_THE_PEAK
    if query.until_s:
        last = query.until_s / scale_s
    elif spec.geometry != "plane-source":
        last = _fourier_on_reaching(
            fit["initial"] + NEARLY_DONE * (fit["equilibrium"] - fit["initial"]), fit, spec, query
        )
    fouriers = last * LINE_SHARES
    return pd.DataFrame({"time_s": fouriers * scale_s, "predicted": _reading(fit, spec, query, fouriers)})


def _time_to_target(fit: Fit, spec: DiffusionSpec, query: Query) -> pd.DataFrame:
    assert query.target is not None
    fourier = _fourier_on_reaching(query.target, fit, spec, query)
    ends = {"time_s": "d_cm2_s", "time_lo_s": "d_hi_cm2_s", "time_hi_s": "d_lo_cm2_s"}
    times = {name: fourier * _seconds_per_fourier(fit, spec, query, which) for name, which in ends.items()}
    return pd.DataFrame([{"target": query.target, **times}])
