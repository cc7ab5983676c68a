"""`effects`: the classical analysis of an experiment."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from math import comb, prod

import numpy as np
import pandas as pd

from jaxmodels.errors import InputError, listing
from jaxmodels.experiments.coded_table import CodedTable, code_table, spelled
from jaxmodels.experiments.spec import EffectsSpec
from jaxmodels.keywords import keywords_from
from jaxmodels.regression.choosing import P_TO_ENTER, P_TO_STAY, Lenth, lenth, scheffe_terms, stepwise, with_simpler
from jaxmodels.regression.least_squares import LinearFit, Source, SplitError, anova_table, fit_terms
from jaxmodels.regression.terms import Term, factorial, independent, matrix_of, width_of
from jaxmodels.runs.summary import finite_or_none
from jaxmodels.settings import settle
from jaxmodels.tables.loading import TableSource

MOST_TERMS = 300
MOST_INTERACTIONS = 3_000  # of one order, that are searched for contrasts or aliases
MOST_SATURATED_ROWS = 128
COMPARED_ROWS = 1_024  # on which two terms must agree to be aliases
SAME_COLUMN = 1 - 1e-9  # a correlation


@dataclass(frozen=True)
class Effects:
    response: str
    terms: pd.DataFrame  # term, estimate, stderr, p, effect
    anova: pd.DataFrame  # source, sum_sq, df, mean_sq, f, p
    r2: float
    adjusted_r2: float | None
    predicted_r2: float | None
    residual_sd: float | None
    lack_of_fit: dict[str, float] | None
    centres: dict[str, float]  # from which the terms measure each number
    equation: dict[str, float]  # the same model, multiplied out in the inputs as they stand
    aliases: dict[str, list[str]]
    lenth: pd.DataFrame | None  # term, effect, p: every contrast of an unreplicated two-level design
    notes: list[str]


@keywords_from(EffectsSpec)
def effects(data: TableSource, **options: object) -> Effects:
    """Fit and test a linear model, as the `effects` command does.

    Args:
        data: A data frame, or a CSV, TSV, Excel or Parquet file.
    """
    spec = settle(EffectsSpec, options)
    table = code_table(data, spec)
    contrasts = _lenth(table)
    terms, notes = _asked(table, spec) if spec.terms or spec.model else _chosen(table, contrasts)
    fit = fit_terms(terms, table.coding, table.y)
    tested = fit.lack_of_fit(np.hstack(table.coding))
    aliases = _aliases(table, terms)
    notes += [f"{term} cannot be told from {listing(others)}." for term, others in aliases.items()]
    if tested and (p := tested.lack_of_fit.p) < P_TO_ENTER:
        notes.append(f"The model misses by more than the repeats scatter (p = {p:.2g}), so it lacks something.")
    if not fit.error.df:
        notes.append("The terms use up every row, so there is no error to test them against.")

    sources = [("model", fit.model), *_sources(table, fit), ("residual", fit.error)]
    sources += zip(("lack of fit", "pure error"), tested or (), strict=False)
    return Effects(
        response=table.response,
        terms=_estimates(table, fit),
        anova=anova_table(sources, [("total", fit.total)]),
        r2=fit.r2,
        adjusted_r2=finite_or_none(fit.adjusted_r2),
        predicted_r2=finite_or_none(fit.predicted_r2),
        residual_sd=finite_or_none(np.sqrt(fit.variance)),
        lack_of_fit=tested and _lack_of_fit(tested),
        centres={factor.name: factor.centre for factor in table.factors if factor.centre},
        equation=_equation(table, fit),
        aliases=aliases,
        lenth=contrasts and _lenth_table(table, contrasts),
        notes=[*table.notes, *notes],
    )


def _lack_of_fit(tested: SplitError) -> dict[str, float]:
    lack, pure = tested
    return {"f": lack.f, "df": lack.df, "pure_error_df": pure.df, "p": lack.p}


def _lenth(table: CodedTable) -> Lenth | None:
    is_two_level = all(np.isin(columns.round(9), (-1, 1)).all() for columns in table.coding)
    if table.parts or not is_two_level or len(table.y) > MOST_SATURATED_ROWS:
        return None
    terms = table.always
    for highest in range(1, min(len(table.places), len(table.y).bit_length()) + 1):
        if len(terms) < len(table.y) and comb(len(table.places), highest) <= MOST_INTERACTIONS:
            terms = independent([*terms, *factorial(table.places, highest)], table.coding)
    return lenth(terms, table.coding, table.y)


def _chosen(table: CodedTable, contrasts: Lenth | None) -> tuple[list[Term], list[str]]:
    caution = "Since the same data chose them, the p-values and R² flatter a little."
    if contrasts:
        terms = independent(with_simpler([*table.always, *contrasts.active]), table.coding)
        rule = f"No run is repeated, so Lenth's method chose the terms (p < {P_TO_ENTER}), with those within them."
    elif table.parts:
        blocks = [term for term in table.always if term and term[0] not in table.parts]
        terms = scheffe_terms(table.parts, table.places, table.curved, table.coding, table.y, blocks)
        rule = "The parts' highest order that adds significantly was chosen."
    else:
        offered = table.terms_of("quadratic")
        if width_of(offered, table.coding) > MOST_TERMS:
            offered = table.terms_of("linear")
        terms = stepwise(_within_limit(table, offered), table.coding, table.y, table.always)
        rule = f"Terms were chosen stepwise (p < {P_TO_STAY}), with those within them."
    if len(terms) == len(table.always) and not table.parts:
        return terms, [f"No factor has an effect on {table.response} that stands out from the noise."]
    return terms, [f"{rule} {caution}"]


def _asked(table: CodedTable, spec: EffectsSpec) -> tuple[list[Term], list[str]]:
    wanted = table.terms_of(spec.model) if spec.model else table.always
    wanted = _within_limit(table, list(dict.fromkeys([*wanted, *table.parse_terms(spec.terms)])))
    terms = independent(wanted, table.coding)
    if lost := [table.name_of(term) for term in wanted if term not in terms]:
        return terms, [f"Left out, since these runs cannot tell them from earlier terms: {listing(lost)}."]
    return terms, []


def _within_limit(table: CodedTable, terms: list[Term]) -> list[Term]:
    if (size := width_of(terms, table.coding)) > MOST_TERMS:
        raise InputError(
            f"The model has {size:,} terms, and the limit is {MOST_TERMS}. Name fewer --factors or --terms."
        )
    return terms


def _sources(table: CodedTable, fit: LinearFit) -> list[tuple[str, Source]]:
    """A mixture's linear terms carry its mean, so they are tested together, for being alike."""
    linear = [(place,) for place in table.parts if (place,) in fit.spans]
    sources = [(table.name_of(term), fit.of_term(term)) for term in fit.spans if term and term not in linear]
    if len(linear) < 2:
        return sources
    picks = np.eye(len(fit.coefficients))[[fit.spans[term].start for term in linear]]
    return [("linear blending", fit.of_contrasts(picks[1:] - picks[0])), *sources]


def _estimates(table: CodedTable, fit: LinearFit) -> pd.DataFrame:
    """Per unit of each number. `effect` is the change from its lowest value to its highest."""
    rows = [
        (name, prod(table.factors[place].half_range for place in term), table.is_contrast(term))
        for term in fit.spans
        for name in table.column_names(term)
    ]
    names, scales, is_contrast = map(np.array, zip(*rows, strict=True))
    return pd.DataFrame(
        {
            "term": names,
            "estimate": fit.coefficients / scales,
            "stderr": fit.standard_errors / scales,
            "p": fit.p_values,
            "effect": np.where(is_contrast, 2 * fit.coefficients, np.nan),
        }
    )


def _equation(table: CodedTable, fit: LinearFit) -> dict[str, float]:
    multiplied: dict[str, float] = defaultdict(float)
    for term, span in fit.spans.items():
        factors = [table.factors[place] for place in term]
        for labels, value in zip(product(*(each.labels for each in factors)), fit.coefficients[span], strict=True):
            choices = [[(label, 1.0), ("", -each.centre)] for label, each in zip(labels, factors, strict=True)]
            for chosen in product(*choices):
                if weight := prod(size / each.half_range for (_, size), each in zip(chosen, factors, strict=True)):
                    multiplied[spelled([label for label, _ in chosen if label])] += float(value * weight)
    return dict(sorted(multiplied.items(), key=lambda item: item[0] != "intercept"))


def _aliases(table: CodedTable, terms: Sequence[Term]) -> dict[str, list[str]]:
    """For each term, those of up to three factors that are the same column in these runs."""
    rivals = table.terms_of("special-cubic" if comb(len(table.places), 3) <= MOST_INTERACTIONS else "quadratic")
    rivals = [term for term in dict.fromkeys([*terms, *rivals]) if term and len(table.column_names(term)) == 1]
    if table.parts or not rivals:
        return {}
    columns = matrix_of(rivals, [columns[:COMPARED_ROWS] for columns in table.coding])
    columns -= columns.mean(axis=0)
    columns /= np.maximum(np.linalg.norm(columns, axis=0), 1e-9)
    found = {}
    for term in filter(rivals.__contains__, terms):
        is_same = np.abs(columns[:, rivals.index(term)] @ columns) > SAME_COLUMN
        found[table.name_of(term)] = [table.name_of(rivals[at]) for at in np.flatnonzero(is_same) if rivals[at] != term]
    return {name: others for name, others in found.items() if others}


def _lenth_table(table: CodedTable, contrasts: Lenth) -> pd.DataFrame:
    found = {"term": map(table.name_of, contrasts.terms), "effect": 2 * contrasts.coefficients, "p": contrasts.p}
    return pd.DataFrame(found).sort_values("effect", key=abs, ascending=False, ignore_index=True)
