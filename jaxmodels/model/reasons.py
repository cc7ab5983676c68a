"""Why a row is outside a model's domain, in words."""

from collections.abc import Sequence

import numpy as np

from jaxmodels.errors import listing
from jaxmodels.model.domain import Domain
from jaxmodels.model.inputs import Category, Input
from jaxmodels.model.steps import evaluate

STRAYS_NAMED = 3
# What to blame for a term of the fire model, whose own name and range would mean nothing to a reader.
SPECIMEN_SOURCES = {
    "ln_flux": "the heat flux",
    "ln_thickness": "the thickness",
    "ln_burning_180": "the time to burn out",
    "ln_burning_300": "the time to burn out",
}
ODD = "this combination of values goes against how the inputs varied together"
REMOTE = "no measured row is near this combination of values"


def reasons(domain: Domain, inputs: Sequence[Input], x: np.ndarray) -> np.ndarray:
    """For coded rows that the domain excludes. Each gets the plainest of its causes."""
    words = np.full(len(x), REMOTE, object)
    if domain.oddness:
        words[evaluate(domain.oddness, x) > 1] = ODD
    owners = [column for column in inputs for _ in column.terms]
    for first, second in domain.apart:
        words[(x[:, first] > 0) & (x[:, second] > 0)] = (
            f"{owners[first].name} and {owners[second].name} were never tried together"
        )
    strays = domain.strays(x) > 0
    for row in np.flatnonzero(strays.sum(axis=1) > domain.strays_allowed):
        each = (_stray(domain, owners[term], term, x[row, term]) for term in np.flatnonzero(strays[row]).tolist())
        words[row] = listing(dict.fromkeys(each), STRAYS_NAMED)
    return words


def _stray(domain: Domain, column: Input, term: int, value: float) -> str:
    if np.isnan(value):
        return f"{column.name} is missing"
    if isinstance(column, Category):
        return f"{column.name} has a category that no training row had"
    if source := SPECIMEN_SOURCES.get(column.name.rpartition(".")[2] if "." in column.name else ""):
        return f"{source} is beyond what was measured"
    if value < domain.low[term]:
        return f"{column.name} is below the lowest measured ({domain.low[term]:.4g})"
    if value > domain.high[term]:
        return f"{column.name} is above the highest measured ({domain.high[term]:.4g})"
    return f"{column.name} was never measured near {value:.4g}"
