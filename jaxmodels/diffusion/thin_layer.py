"""Thin-layer drying models, fitted to each curve's moisture ratio and ranked."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.optimize import least_squares

from jaxmodels.diffusion.readings import Readings, read_sheet
from jaxmodels.diffusion.spec import DryingSpec, SheetSpec
from jaxmodels.errors import InputError
from jaxmodels.keywords import keywords_from
from jaxmodels.reprs import short_repr
from jaxmodels.settings import settle
from jaxmodels.tables.loading import TableSource, load_table

FEWEST_TIMES = 4
LINE_POINTS = 101
LOOK_AHEAD = np.linspace(0, 3, 3001)  # times the longest, up to which a target is sought
RATE_STARTS = (1.0, 0.3, 3.0)  # times that of a plain exponential
LEAST_VARIANCE = 1e-16  # of the ratio; below it, all models are exact and the simplest wins


class ThinLayer(NamedTuple):
    equation: str
    start: dict[str, float]  # k and g as multiples of a plain exponential's rate
    ratio: Callable[..., np.ndarray]
    powers: dict[str, int | str]  # of time, in each parameter that has a unit


MODELS = {
    "Newton": ThinLayer("exp(-k t)", {"k": 1}, lambda t, k: np.exp(-k * t), {"k": 1}),
    "Page": ThinLayer("exp(-k t^n)", {"k": 1, "n": 1}, lambda t, k, n: np.exp(-k * t**n), {"k": "n"}),
    "Henderson-Pabis": ThinLayer("a exp(-k t)", {"a": 1, "k": 1}, lambda t, a, k: a * np.exp(-k * t), {"k": 1}),
    "Logarithmic": ThinLayer(
        "a exp(-k t) + c", {"a": 1, "k": 1, "c": 0}, lambda t, a, k, c: a * np.exp(-k * t) + c, {"k": 1}
    ),
    "Two-term": ThinLayer(
        "a exp(-k t) + b exp(-g t)",
        {"a": 0.8, "k": 0.8, "b": 0.2, "g": 5},
        lambda t, a, k, b, g: a * np.exp(-k * t) + b * np.exp(-g * t),
        {"k": 1, "g": 1},
    ),
    "Two-term exponential": ThinLayer(
        "a exp(-k t) + (1 - a) exp(-k a t)",
        {"a": 1.5, "k": 1},
        lambda t, a, k: a * np.exp(-k * t) + (1 - a) * np.exp(-k * a * t),
        {"k": 1},
    ),
    "Verma": ThinLayer(
        "a exp(-k t) + (1 - a) exp(-g t)",
        {"a": 0.8, "k": 0.8, "g": 5},
        lambda t, a, k, g: a * np.exp(-k * t) + (1 - a) * np.exp(-g * t),
        {"k": 1, "g": 1},
    ),
    "Wang-Singh": ThinLayer(
        "1 + a t + b t^2", {"a": -1, "b": 0}, lambda t, a, b: 1 + a * t + b * t**2, {"a": 1, "b": 2}
    ),
    "Midilli": ThinLayer(
        "a exp(-k t^n) + b t",
        {"a": 1, "k": 1, "n": 1, "b": 0},
        lambda t, a, k, n, b: a * np.exp(-k * t**n) + b * t,
        {"k": "n", "b": 1},
    ),
}
PARAMETERS = ("k", "n", "a", "b", "c", "g")
POSITIVE = ("k", "n", "g")
RESULT_COLUMNS = {
    *("model", "equation", *PARAMETERS, "r2", "rmse", "chi2", "aicc", "time_to_target", "extrapolating", "time_unit"),
    *("curve", "time", "measured_ratio", "fitted_ratio"),
}


@dataclass(frozen=True)
class Drying:
    table: pd.DataFrame  # a row for each curve and model, the best first within a curve
    curves: pd.DataFrame  # the readings, and the best model's line
    notes: list[str]

    __repr__ = short_repr


class _Ratios(NamedTuple):
    """A curve as the models take it."""

    time: np.ndarray  # as a share of the longest
    ratio: np.ndarray
    longest: float  # in the table's unit
    first: float  # moisture, on a dry basis


class _Fit(NamedTuple):
    name: str
    values: dict[str, float]  # for time as a share of the longest
    squares: float

    def ratio(self, time: np.ndarray) -> np.ndarray:
        """Some of these models go below 0, which no moisture does."""
        return np.asarray(np.maximum(MODELS[self.name].ratio(time, **self.values), 0))


@keywords_from(DryingSpec)
def drying(data: TableSource, **options: object) -> Drying:
    """Fit and rank the thin-layer models for each drying curve, as `diffusion drying` does.

    Args:
        data: A data frame, or a CSV, TSV, Excel or Parquet file.
    """
    spec = settle(DryingSpec, options)
    table = load_table(data, spec, [spec.time, *spec.moisture])
    to_read = SheetSpec(time=spec.time, time_unit=spec.time_unit, concentration=spec.moisture, by=spec.by)
    sheet = read_sheet(table, to_read, RESULT_COLUMNS)
    whole = _whole(sheet.curves, spec)
    rows, lines = [], []
    for number, curve in enumerate(sheet.curves, start=1):
        where = f"{table.source}, {', '.join(map(str, curve.labels.values()))}".removesuffix(", ")
        ratios = _ratios(curve, spec, whole, sheet.unit_s, where)
        fits = sorted(_fits(ratios), key=lambda fit: _aicc(fit, len(ratios.time)))
        rows += [curve.labels | _row(fit, ratios, spec, whole) | {"time_unit": sheet.time_unit} for fit in fits]
        lines.append(_points_and_line(fits[0], ratios).assign(curve=number, model=fits[0].name, **curve.labels))
    return Drying(pd.DataFrame(rows), pd.concat(lines, ignore_index=True), sheet.notes)


def _whole(curves: list[Readings], spec: DryingSpec) -> float:
    """The reading of pure water on a wet basis: 100 if the readings are in %, and otherwise 1."""
    if spec.basis == "dry":
        return 1
    whole = 100 if max(curve.concentration.max(initial=0) for curve in curves) > 1 else 1
    if max(spec.equilibrium, spec.target or 0) >= whole:
        kind = "percentages" if whole == 100 else "fractions"
        raise InputError(f"The readings are {kind} of the whole mass. Give --equilibrium and --target below {whole}.")
    return whole


def _on_dry_basis(moisture: np.ndarray | float, spec: DryingSpec, whole: float) -> np.ndarray:
    return np.asarray(moisture if spec.basis == "dry" else np.divide(moisture, whole - moisture))


def _ratios(curve: Readings, spec: DryingSpec, whole: float, unit_s: float, where: str) -> _Ratios:
    """Time and moisture count from the first reading."""
    if len(np.unique(curve.time_s)) < FEWEST_TIMES:
        raise InputError(f"{where}: a drying curve needs {FEWEST_TIMES} times. Check --by.")
    if spec.basis == "wet" and curve.concentration.max() >= whole:
        raise InputError(f"{where}: a moisture on the wet basis is below 100%. Leave out --basis wet.")
    elapsed = (curve.time_s - curve.time_s.min()) / unit_s
    moisture, end = _on_dry_basis(curve.concentration, spec, whole), _on_dry_basis(spec.equilibrium, spec, whole)
    first = float(moisture[elapsed == 0].mean())
    if not first > max(end, moisture[elapsed == elapsed.max()].mean()):
        raise InputError(
            f"{where}: the moisture does not fall from its first reading. Check --moisture and --equilibrium."
        )
    return _Ratios(elapsed / elapsed.max(), (moisture - end) / (first - end), float(elapsed.max()), first)


def _fits(curve: _Ratios) -> Iterator[_Fit]:
    """Of the models that leave two readings to spare."""
    rate = -math.log(np.clip(curve.ratio[curve.time == 1].mean(), 0.02, 0.98))
    for name, model in MODELS.items():
        if len(np.unique(curve.time)) >= len(model.start) + 2:
            yield min((_fit(name, curve, rate * factor) for factor in RATE_STARTS), key=lambda fit: fit.squares)


def _fit(name: str, curve: _Ratios, rate: float) -> _Fit:
    model = MODELS[name]
    start = [value * rate if parameter in ("k", "g") else value for parameter, value in model.start.items()]
    lowest = [0 if parameter in POSITIVE else -np.inf for parameter in model.start]
    with np.errstate(over="ignore", invalid="ignore"):
        found = least_squares(
            lambda values: model.ratio(curve.time, *values) - curve.ratio, start, bounds=(lowest, np.inf)
        )
    return _Fit(name, dict(zip(model.start, found.x.tolist(), strict=True)), 2 * found.cost)


def _aicc(fit: _Fit, readings: int) -> float:
    """R² alone would always favour the model with most parameters."""
    count = len(fit.values)
    variance = max(fit.squares / readings, LEAST_VARIANCE)
    return readings * math.log(variance) + 2 * count * readings / (readings - count - 1)


def _row(fit: _Fit, curve: _Ratios, spec: DryingSpec, whole: float) -> dict[str, str | float]:
    model, readings = MODELS[fit.name], len(curve.time)
    powers = {name: fit.values[power] if isinstance(power, str) else power for name, power in model.powers.items()}
    parameters = {name: fit.values.get(name, math.nan) / curve.longest ** powers.get(name, 0) for name in PARAMETERS}
    scores = {
        "r2": 1 - fit.squares / (readings * curve.ratio.var()),
        "rmse": math.sqrt(fit.squares / readings),
        "chi2": fit.squares / (readings - len(fit.values)),
        "aicc": _aicc(fit, readings),
    }
    row: dict[str, str | float] = {"model": fit.name, "equation": model.equation, **parameters, **scores}
    if spec.target is not None:
        wanted, end = (_on_dry_basis(each, spec, whole) for each in (spec.target, spec.equilibrium))
        lowest_yet = np.minimum.accumulate(fit.ratio(LOOK_AHEAD))
        share = np.interp((end - wanted) / (curve.first - end), -lowest_yet, LOOK_AHEAD, right=np.nan)
        row |= {"time_to_target": float(share * curve.longest), "extrapolating": not share <= 1}
    return row


def _points_and_line(fit: _Fit, curve: _Ratios) -> pd.DataFrame:
    at = np.linspace(0, 1, LINE_POINTS)
    points = pd.DataFrame({"time": curve.time * curve.longest, "measured_ratio": curve.ratio})
    return pd.concat([points, pd.DataFrame({"time": at * curve.longest, "fitted_ratio": fit.ratio(at)})])
