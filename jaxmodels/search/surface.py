"""A linear or quadratic response surface as a statistician reads it: coefficients, and a test for lack of fit."""

from dataclasses import dataclass
from itertools import combinations_with_replacement
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import fdtrc, stdtr

from jaxmodels.learners.scaling import fit_scale

MOST_TERMS = 150
MOST_ROWS = 100_000


@dataclass(frozen=True)
class Surface:
    coefficients: pd.DataFrame  # term, coefficient, std_error, t, p; in the inputs' own units
    lack_of_fit: dict[str, Any] | None  # needs repeated settings, whose scatter is the pure error


def fit_surface(x: np.ndarray, y: np.ndarray, names: list[str], quadratic: bool) -> Surface | None:
    """Ordinary least squares, without terms that earlier ones already imply. None if the rows cannot fix the rest."""
    pairs = len(names) * (len(names) + 1) // 2 * quadratic
    if len(names) + pairs > MOST_TERMS or len(y) > MOST_ROWS:
        return None
    scale = fit_scale(x, compress=False)
    z, names = scale(x), [names[column] for column in scale.columns]
    x = z * scale.spread + scale.centre
    order = range(len(names))
    terms = [(), *((i,) for i in order), *(combinations_with_replacement(order, 2) if quadratic else ())]
    terms = _independent(terms, z)
    spare = len(y) - len(terms)
    if spare < 1:
        return None

    design = np.stack([x[:, list(term)].prod(axis=1) for term in terms], axis=1)
    size = np.linalg.norm(design, axis=0)
    solver = np.linalg.pinv(design / size) / size[:, None]
    coefficients = solver @ y
    unexplained = np.sum((design @ coefficients - y) ** 2)
    errors = np.sqrt((solver**2).sum(axis=1) * unexplained / spare)
    t = coefficients / np.where(errors > 0, errors, np.nan)
    labels = [" × ".join(names[i] for i in term) or "intercept" for term in terms]
    table = {"term": labels, "coefficient": coefficients, "std_error": errors, "t": t, "p": 2 * stdtr(spare, -abs(t))}
    return Surface(pd.DataFrame(table), _lack_of_fit(z, y, unexplained, spare))


def _independent(terms: list[tuple[int, ...]], z: np.ndarray) -> list[tuple[int, ...]]:
    basis, kept = np.empty((len(z), len(terms)), order="F"), list[tuple[int, ...]]()
    for term in terms:
        column, known = z[:, list(term)].prod(axis=1), basis[:, : len(kept)]
        new = column - known @ (column @ known)
        if np.linalg.norm(new) > 1e-6 * np.linalg.norm(column):
            basis[:, len(kept)] = new / np.linalg.norm(new)
            kept.append(term)
    return kept


def _lack_of_fit(z: np.ndarray, y: np.ndarray, unexplained: float, spare: int) -> dict[str, Any] | None:
    setting = np.unique(z, axis=0, return_inverse=True)[1]
    pure_error = np.sum((y - (np.bincount(setting, y) / np.bincount(setting))[setting]) ** 2)
    pure_df = len(y) - int(setting.max()) - 1
    df = spare - pure_df
    if min(df, pure_df) < 1 or pure_error <= 1e-20 * y @ y:
        return None
    f = max(unexplained - pure_error, 0) / df / (pure_error / pure_df)
    return {"f": float(f), "df": df, "pure_error_df": pure_df, "p": float(fdtrc(df, pure_df, f))}
