"""A linear or quadratic response surface as a statistician reads it: coefficients, and a test for lack of fit."""

from dataclasses import dataclass
from itertools import combinations_with_replacement

import numpy as np
import pandas as pd
from scipy.special import fdtrc

from jaxmodels.learners.scaling import fit_scale
from jaxmodels.runs.summary import LackOfFit

MOST_TERMS = 150
MOST_ROWS = 100_000
NEW_SHARE = 1e-6  # of a term's column that earlier terms must leave unexplained, for it to be kept
NO_SCATTER = 1e-20  # of the sum of squares: repeats that agree this well are copies

Term = tuple[int, ...]  # the columns that it multiplies; none for the intercept


@dataclass(frozen=True)
class Surface:
    coefficients: pd.DataFrame  # term, coefficient, std_error, t, p; in the inputs' own units
    lack_of_fit: LackOfFit | None  # needs repeated settings, whose scatter is the pure error


def fit_surface(x: np.ndarray, y: np.ndarray, names: list[str], quadratic: bool) -> Surface | None:
    """Ordinary least squares, without terms that earlier ones already imply. None if the rows cannot fix the rest."""
    pairs = len(names) * (len(names) + 1) // 2 if quadratic else 0
    if len(names) + pairs > MOST_TERMS or len(y) > MOST_ROWS:
        return None
    scale = fit_scale(x, compress=False)
    standardised = scale(x)
    terms = _independent(_all_terms(len(scale.columns), quadratic), standardised)
    if len(terms) >= len(y):
        return None

    from statsmodels.regression.linear_model import OLS  # slow to import

    filled = standardised * scale.spread + scale.centre if np.isfinite(scale.spread).all() else standardised
    design = np.stack([_column(term, filled) for term in terms], axis=1)
    sizes = np.linalg.norm(design, axis=0)  # a square of 10⁶ beside a share of 10⁻³ would defeat the solver
    fitted = OLS(y, design / sizes).fit()
    with np.errstate(divide="ignore", invalid="ignore"):  # an exact fit has no t
        is_exact = fitted.bse == 0
        table = {
            "term": [" × ".join(names[scale.columns[place]] for place in term) or "intercept" for term in terms],
            "coefficient": fitted.params / sizes,
            "std_error": fitted.bse / sizes,
            "t": np.where(is_exact, np.nan, fitted.tvalues),
            "p": np.where(is_exact, np.nan, fitted.pvalues),
        }
    return Surface(pd.DataFrame(table), _lack_of_fit(standardised, y, fitted.ssr, round(fitted.df_resid)))


def _all_terms(columns: int, quadratic: bool) -> list[Term]:
    degrees = range(3 if quadratic else 2)
    return [term for degree in degrees for term in combinations_with_replacement(range(columns), degree)]


def _column(term: Term, x: np.ndarray) -> np.ndarray:
    return np.asarray(x[:, list(term)].prod(axis=1))


def _independent(terms: list[Term], x: np.ndarray) -> list[Term]:
    """By Gram-Schmidt."""
    basis = np.empty((len(x), len(terms)), order="F")
    kept: list[Term] = []
    for term in terms:
        column, known = _column(term, x), basis[:, : len(kept)]
        new = column - known @ (column @ known)
        if np.linalg.norm(new) > NEW_SHARE * np.linalg.norm(column):
            basis[:, len(kept)] = new / np.linalg.norm(new)
            kept.append(term)
    return kept


def _lack_of_fit(x: np.ndarray, y: np.ndarray, unexplained: float, residual_df: int) -> LackOfFit | None:
    setting = np.unique(x, axis=0, return_inverse=True)[1]
    setting_means = np.bincount(setting, y) / np.bincount(setting)
    pure_error = np.sum((y - setting_means[setting]) ** 2)
    pure_error_df = len(y) - len(setting_means)
    df = residual_df - pure_error_df
    if min(df, pure_error_df) < 1 or pure_error <= NO_SCATTER * y @ y:
        return None
    f = max(unexplained - pure_error, 0) / df / (pure_error / pure_error_df)
    return LackOfFit(f=float(f), df=df, pure_error_df=pure_error_df, p=float(fdtrc(df, pure_error_df, f)))
