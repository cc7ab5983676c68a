"""The full factorial analysis of variance, with type III sums of squares."""

import math
from dataclasses import dataclass
from itertools import product

import numpy as np
import pandas as pd

from jaxmodels.diffusion.readings import labels_of
from jaxmodels.diffusion.spec import AnovaSpec
from jaxmodels.errors import InputError, listing
from jaxmodels.keywords import keywords_from
from jaxmodels.regression.least_squares import Source, anova_table, fit_terms
from jaxmodels.regression.terms import contrasts, factorial
from jaxmodels.settings import settle
from jaxmodels.tables.dataset import resolve_columns
from jaxmodels.tables.grid import at_lines
from jaxmodels.tables.loading import TableSource, load_table

MOST_CELLS = 2_000
MOST_CELLS_BY_ROWS = 50_000_000


@dataclass(frozen=True)
class Anova:
    table: pd.DataFrame  # source, sum_sq, df, mean_sq, f, p
    r2: float
    adjusted_r2: float
    notes: list[str]


@keywords_from(AnovaSpec)
def anova(data: TableSource, **options: object) -> Anova:
    """What `diffusion anova` does. Every factor is taken as categories.

    Args:
        data: A data frame, or a CSV, TSV, Excel or Parquet file.
    """
    spec = settle(AnovaSpec, options)
    table = load_table(data, spec, [spec.response, *spec.factors])
    factors, response = resolve_columns(table, spec.factors), table.column(spec.response)
    if response in factors or not factors:
        raise InputError("--factors must name one or more columns other than the --response.")
    y, labels, notes = table.numbers(response), labels_of(table, factors), list(table.notes)
    complete = ~np.isnan(y) & labels.notna().all(axis="columns").to_numpy()
    _check_design(table.source, labels.dropna(), labels[complete])
    if not complete.all():
        notes.append(f"Set aside for a missing value: {at_lines(table.lines[~complete])}.")
    y, labels = y[complete], labels[complete]
    if not np.ptp(y):
        raise InputError(f"{table.source}: {response!r} never changes, so there is nothing to explain.")
    replicated = labels.duplicated().any()
    if not replicated:
        if len(factors) == 1:
            raise InputError(f"{table.source} has one row for each {factors[0]!r}, so no error can be estimated.")
        notes.append("No cell is repeated, so the highest interaction stands in for the error.")

    coding = [contrasts(places, len(levels)) for places, levels in (pd.factorize(labels[name]) for name in factors)]
    terms = factorial(range(len(factors)), highest=len(factors) if replicated else len(factors) - 1)
    fit = fit_terms(terms, coding, y)
    effects = [(" * ".join(factors[place] for place in term) or "Intercept", fit.of_term(term)) for term in terms]
    sources = [("Corrected model", fit.model), *effects, ("Error", fit.error)]
    totals = [("Total", Source(float(y @ y), len(y))), ("Corrected total", fit.total)]
    return Anova(anova_table(sources, totals), fit.r2, fit.adjusted_r2, notes)


def _check_design(source: str, planned: pd.DataFrame, measured: pd.DataFrame) -> None:
    levels = {name: planned[name].unique() for name in planned}
    for name, values in levels.items():
        if len(values) < 2:
            raise InputError(f"{source}: the factor {name!r} has only one level. Take it out of --factors.")
    cells = math.prod(map(len, levels.values()))
    if cells > MOST_CELLS or cells * len(measured) > MOST_CELLS_BY_ROWS:
        sizes = " × ".join(f"{len(values)} {name}" for name, values in levels.items())
        raise InputError(
            f"{source}: {sizes} is {cells:,} cells. The limits are {MOST_CELLS:,} cells and {MOST_CELLS_BY_ROWS:,} "
            "cells × rows. Check that each factor is a setting, not a measurement."
        )
    filled = set(measured.itertuples(index=False, name=None))
    if empty := [cell for cell in product(*levels.values()) if cell not in filled]:
        named = (" & ".join(f"{name} = {level}" for name, level in zip(levels, cell, strict=True)) for cell in empty)
        raise InputError(
            f"{source}: the design has empty cells, with no reading for {listing(named, 3)}. "
            "Type III tests need every cell: add those readings, or drop a level or a factor."
        )
