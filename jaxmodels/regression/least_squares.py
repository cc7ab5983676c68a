"""A linear model as a statistician reads it: coefficients, tests of its terms, and lack of fit."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import fdtrc

from jaxmodels.regression.terms import Coding, Term, matrix_of, spans_of

NO_SCATTER = 1e-20  # of the sum of squares: values that agree this well are copies, or an exact fit
FULL_LEVERAGE = 1 - 1e-8  # such a row cannot be predicted without itself


class Source(NamedTuple):
    """A row of an analysis of variance."""

    sum_sq: float
    df: int
    f: float = np.nan
    p: float = np.nan

    def against(self, error: "Source") -> "Source":
        if not (self.df and error.df and error.sum_sq):
            return self
        f = self.sum_sq / self.df / (error.sum_sq / error.df)
        return self._replace(f=f, p=float(fdtrc(self.df, error.df, f)))


class SplitError(NamedTuple):
    lack_of_fit: Source  # tested against the other
    pure_error: Source  # the scatter among rows with the same settings


@dataclass(frozen=True, eq=False)
class LinearFit:
    """Its terms must be independent, and imply an intercept."""

    spans: dict[Term, range]
    y: np.ndarray
    coefficients: np.ndarray
    covariance: np.ndarray  # for an error variance of 1
    residuals: np.ndarray
    leverages: np.ndarray

    @property
    def total(self) -> Source:
        return Source(float(len(self.y) * self.y.var()), len(self.y) - 1)

    @property
    def error(self) -> Source:
        unexplained = float(self.residuals @ self.residuals)
        is_exact = unexplained <= NO_SCATTER * self.y @ self.y
        return Source(0.0 if is_exact else unexplained, len(self.y) - len(self.coefficients))

    @property
    def model(self) -> Source:
        return Source(self.total.sum_sq - self.error.sum_sq, self.total.df - self.error.df).against(self.error)

    @property
    def variance(self) -> float:
        return self.error.sum_sq / self.error.df if self.error.df else np.nan

    @property
    def r2(self) -> float:
        return 1 - self.error.sum_sq / self.total.sum_sq

    @property
    def adjusted_r2(self) -> float:
        return 1 - self.variance * self.total.df / self.total.sum_sq

    @property
    def predicted_r2(self) -> float:
        """With each row left out in turn."""
        if self.leverages.max() > FULL_LEVERAGE:
            return np.nan
        return float(1 - np.sum((self.residuals / (1 - self.leverages)) ** 2) / self.total.sum_sq)

    @property
    def standard_errors(self) -> np.ndarray:
        return np.asarray(np.sqrt(self.variance * self.covariance.diagonal()))

    @property
    def t_values(self) -> np.ndarray:
        """An exact fit has none."""
        return np.asarray(self.coefficients / (self.standard_errors if self.variance else np.nan))

    @property
    def p_values(self) -> np.ndarray:
        return np.asarray(fdtrc(1, self.error.df, self.t_values**2))

    def of_term(self, term: Term) -> Source:
        """Given all the others: type III."""
        span = self.spans[term]
        return self._tested(self.coefficients[span], self.covariance[np.ix_(span, span)])

    def of_contrasts(self, weights: np.ndarray) -> Source:
        """That each row of weights makes the coefficients add up to 0."""
        return self._tested(weights @ self.coefficients, weights @ self.covariance @ weights.T)

    def lack_of_fit(self, settings: np.ndarray) -> SplitError | None:
        """None unless some settings are repeated, and the model leaves room to miss them."""
        repeats = pd.Series(self.y).groupby(np.unique(settings, axis=0, return_inverse=True)[1])
        pure = Source(float(np.sum((self.y - repeats.transform("mean")) ** 2)), len(self.y) - repeats.ngroups)
        lack = Source(max(self.error.sum_sq - pure.sum_sq, 0), self.error.df - pure.df)
        if min(lack.df, pure.df) < 1 or pure.sum_sq <= NO_SCATTER * self.y @ self.y:
            return None
        return SplitError(lack.against(pure), pure)

    def _tested(self, values: np.ndarray, covariance: np.ndarray) -> Source:
        return Source(float(values @ np.linalg.solve(covariance, values)), len(values)).against(self.error)


def fit_terms(terms: Sequence[Term], coding: Coding, y: np.ndarray, errors: np.ndarray | None = None) -> LinearFit:
    """Given each row's standard error, the fit is to the rows divided by those."""
    matrix = matrix_of(terms, coding)
    if errors is not None:
        matrix, y = matrix / errors[:, None], y / errors
    sizes = np.linalg.norm(matrix, axis=0)  # a square of 10⁶ beside a share of 10⁻³ would defeat the solver
    basis, triangle = np.linalg.qr(matrix / sizes)
    root, projected = np.linalg.inv(triangle) / sizes[:, None], basis.T @ y
    return LinearFit(
        spans_of(terms, coding), y, root @ projected, root @ root.T, y - basis @ projected, np.sum(basis**2, axis=1)
    )


def anova_table(sources: Sequence[tuple[str, Source]], totals: Sequence[tuple[str, Source]]) -> pd.DataFrame:
    """`source`, `sum_sq`, `df`, `mean_sq`, `f` and `p`."""
    table = pd.DataFrame([(name, *row) for name, row in (*sources, *totals)], columns=["source", *Source._fields])
    table.insert(3, "mean_sq", (table["sum_sq"] / table["df"])[: len(sources)])
    return table
