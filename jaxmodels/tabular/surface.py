"""The linear or quadratic response surface that a sweep reports."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from jaxmodels.learners.scaling import fit_scale
from jaxmodels.regression.least_squares import fit_terms
from jaxmodels.regression.terms import as_numbers, independent, polynomial, terms_of
from jaxmodels.runs.summary import LackOfFit
from jaxmodels.tables.sums import as_shares, mixture_parts

MOST_TERMS = 150
MOST_ROWS = 100_000


@dataclass(frozen=True)
class Surface:
    coefficients: pd.DataFrame  # term, coefficient, std_error, t, p; in the inputs' own units, or a mixture's shares
    lack_of_fit: LackOfFit | None  # needs repeated settings, whose scatter is the pure error


def fit_surface(
    x: np.ndarray, y: np.ndarray, names: list[str], quadratic: bool, errors: np.ndarray | None = None
) -> Surface | None:
    """Least squares, without terms that earlier ones already imply. None if the rows cannot fix the rest."""
    pairs = len(names) * (len(names) + 1) // 2 if quadratic else 0
    if len(names) + pairs > MOST_TERMS or len(y) > MOST_ROWS:
        return None
    scale = fit_scale(x, compress=False)
    standardised = scale(x)
    varying = x[:, scale.columns]
    filled = np.where(np.isnan(varying), scale.fill, varying) if np.isfinite(scale.spread).all() else standardised
    places = range(len(scale.columns))
    if parts := mixture_parts(filled):
        filled = as_shares(filled, parts)
        standardised[:, parts] = filled[:, parts]
        terms = terms_of("quadratic" if quadratic else "linear", places, places, parts)
    else:
        terms = polynomial(len(places), 2 if quadratic else 1)
    terms = independent(terms, as_numbers(standardised))
    if len(terms) >= len(y):
        return None

    fit = fit_terms(terms, as_numbers(filled), y, errors)
    table = {
        "term": [" × ".join(names[scale.columns[place]] for place in term) or "intercept" for term in terms],
        "coefficient": fit.coefficients,
        "std_error": fit.standard_errors,
        "t": fit.t_values,
        "p": fit.p_values,
    }
    if errors is not None or not (tested := fit.lack_of_fit(standardised)):
        return Surface(pd.DataFrame(table), None)
    lack, pure = tested
    return Surface(pd.DataFrame(table), LackOfFit(f=lack.f, df=lack.df, pure_error_df=pure.df, p=lack.p))
