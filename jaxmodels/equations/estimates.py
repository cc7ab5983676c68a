"""A formula's parameters, as fitted."""

from dataclasses import dataclass

from jaxmodels.arrays import Array


@dataclass(frozen=True, eq=False, kw_only=True)
class Estimates:
    """In the order of the formula's parameters."""

    values: Array
    covariance: Array  # infinite for those that the data cannot tell apart
    sum_of_squares: float  # of the weighted residuals
    rows: int
    converged: bool
