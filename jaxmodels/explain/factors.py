"""A model's inputs as the things that an experimenter sets."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from jaxmodels.model.derived import is_feature_of, molecule_columns
from jaxmodels.model.fitted import Model
from jaxmodels.model.inputs import Category, Number, code
from jaxmodels.tables.sums import find_sums

COUNT = re.compile(
    r"^(n|no|num) \w|\b(number of|counts?|layers|plies|coats|cycles|passes|stages|blades|cylinders)\b", re.IGNORECASE
)

Inputs = dict[str, str | float | None]


@dataclass(frozen=True, eq=False)
class Factor:
    """A number, or a choice among `levels`. A choice's values are places among them."""

    name: str
    terms: np.ndarray  # its columns of the coded matrix
    values: np.ndarray  # in each training row; NaN for a gap
    whole: bool = True
    levels: tuple[str, ...] = ()
    coding: np.ndarray | None = None  # (levels, terms)

    def shown(self, value: float) -> str | float | None:
        if np.isnan(value):
            return None
        if self.levels:
            return self.levels[int(value)]
        return int(value) if self.whole and value.is_integer() else float(value)


@dataclass(frozen=True, eq=False)
class Mixture:
    parts: np.ndarray  # places among the factors
    total: float


def find_factors(model: Model, rows: pd.DataFrame) -> list[Factor]:
    """The descriptors of a molecule make one choice, named by its SMILES."""
    columns = {column.name: rows[column.name].to_numpy() for column in model.inputs}
    x = code(model.inputs, columns)
    owners = np.array([column.name for column in model.inputs for _ in column.terms], object)
    factors = []
    for smiles in molecule_columns(model.derived):
        derived = np.array([is_feature_of(str(owner), smiles) for owner in owners])
        terms = np.flatnonzero(derived)
        owners[terms] = None
        if len(terms):
            _, first, places = np.unique(np.nan_to_num(x[:, terms]), axis=0, return_index=True, return_inverse=True)
            levels = tuple(rows[smiles].iloc[first].fillna("none"))
            factors.append(Factor(smiles, terms, places.astype(float), levels=levels, coding=x[first][:, terms]))
    for column in model.inputs:
        if not len(terms := np.flatnonzero(owners == column.name)):
            continue
        if isinstance(column, Category):
            places, coding = column.positions(columns[column.name]), column.code(np.array(column.levels, object))
            values = np.where(places < 0, np.nan, places)
            factors.append(Factor(column.name, terms, values, levels=column.levels, coding=coding))
        else:
            factors.append(Factor(column.name, terms, x[:, terms[0]], is_discrete(column, x[:, terms[0]])))
    return factors


def is_discrete(column: Number, values: np.ndarray) -> bool:
    """Round values alone say nothing: 40, 55 and 70 °C are settings of a dial."""
    is_switch = set(values[~np.isnan(values)]) == {0, 1}
    return column.whole and (is_switch or bool(COUNT.search(column.name.replace("_", " "))))


def find_mixtures(factors: Sequence[Factor]) -> list[Mixture]:
    """Separate sets of numbers with the same sum in every row, give or take rounding."""
    places = np.flatnonzero([not factor.levels for factor in factors])
    if not len(places):
        return []
    mixtures: list[Mixture] = []
    for rule in find_sums(np.column_stack([factors[place].values for place in places.tolist()])):
        if rule.is_mixture and not any(np.isin(places[rule.parts], each.parts).any() for each in mixtures):
            mixtures.append(Mixture(places[rule.parts], rule.total))
    return mixtures
