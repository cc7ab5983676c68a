"""The default model: a scaling law for each target, whose exponents start from physics and move with the data.

The log of a target is linear in a few physical terms. Each polymer also has an offset of its own, so fifty tests of
one polymer say no more about chemistry than a few do. A known polymer keeps its offset; a new one has none.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from jaxmodels.model.spread import Spread
from jaxmodels.model.steps import Chain, Dense, Exp, Kernel, Scale, Sum, linear, taking
from jaxmodels.scoring import COVERAGE


class Prior(NamedTuple):
    """What is expected of a term's coefficient, before any data."""

    mean: float
    sd: float


# By target, then term. The first term, "one", is the intercept.
PRIORS = {
    "tti_s": {
        "one": Prior(3.9, sd=1.0),
        "ln_flux": Prior(-2.0, sd=0.2),  # a thick solid ignites after a time that goes as flux⁻²
        "ln_thickness": Prior(0.2, sd=0.15),
        "char_fraction": Prior(2.0, sd=1.0),  # and later if it is stable enough to char
        "inhibition": Prior(0.3, sd=0.4),
        "fraction_O": Prior(-1.0, sd=1.0),
    },
    "phrr_kW_m2": {
        "one": Prior(6.6, sd=1.0),
        "ln_learned_heat": Prior(0.7, sd=0.25),
        "ln_capacity": Prior(0.3, sd=0.2),
        "ln_flux": Prior(0.6, sd=0.2),
        "ln_thickness": Prior(-0.1, sd=0.15),
        "learned_char": Prior(-0.5, sd=1.5),
        "learned_char_squared": Prior(-2.0, sd=2.0),
    },
    "sea_m2_kg": {
        "one": Prior(5.8, sd=1.0),
        "sooting": Prior(2.0, sd=1.0),
        "char_squared": Prior(-4.0, sd=2.0),
        "fraction_O": Prior(-2.5, sd=1.5),
        "inhibition": Prior(0.3, sd=0.5),
        "ln_flux": Prior(0.1, sd=0.2),
    },
}
# Standard deviations of the log. The laws fit charring polymers worst: those depend on how the char swells and cracks.
TEST_SCATTER = 0.25
POLYMER_SCATTER = 0.25
CHAR_SCATTER = 2.0  # more between polymers, per unit of char fraction
LEAST_SCATTERS = 1.3  # in an interval's half-width, since a few polymers can agree by luck

# The terms by which a known polymer is recognised.
FINGERPRINT = ("oxygen_demand", "char_fraction", "aromatic_fraction", "fraction_C", "fraction_H", "fraction_O")
FINGERPRINT_LENGTH = 1e-3  # so short that only the same composition matches
FINGERPRINT_DECIMALS = 9  # so that isomers' fingerprints are equal, whatever order their atoms were added in
FROM_LOG = Exp(ceiling=20.0)  # far above any measurement; it only prevents overflow


class Law(NamedTuple):
    in_logs: Chain  # from all the terms to the log of the target
    coefficients: dict[str, float]

    @property
    def chain(self) -> Chain:
        return *self.in_logs, FROM_LOG


class LinearLaw:
    """A law's unknowns: a coefficient for each term, and then an offset for each polymer."""

    def __init__(
        self, priors: Mapping[str, Prior], terms: pd.DataFrame, polymers: np.ndarray, offset_sd: np.ndarray
    ) -> None:
        self._names, self._terms = list(priors), terms
        _, self._first_rows, polymer_of_row = np.unique(polymers, return_index=True, return_inverse=True)
        is_polymer = np.eye(len(self._first_rows))[polymer_of_row]
        self.design = np.hstack([terms.assign(one=1.0)[self._names], is_polymer])
        self.prior_mean = np.append([prior.mean for prior in priors.values()], np.zeros(len(self._first_rows)))
        self.prior_sd = np.append([prior.sd for prior in priors.values()], offset_sd[self._first_rows])

    def with_values(self, values: np.ndarray) -> Law:
        coefficients, offsets = np.split(values, [len(self._names)])
        physics = (taking_terms(self._terms, self._names[1:]), Dense(coefficients[None, 1:], coefficients[:1]))
        by_fingerprint = _offset_by_fingerprint(self._terms.iloc[self._first_rows], offsets)
        own_offset = (taking_terms(self._terms, FINGERPRINT), by_fingerprint)
        return Law((Sum((physics, own_offset)),), dict(zip(self._names, coefficients.tolist(), strict=True)))


def fit_law(target: str, terms: pd.DataFrame, y: np.ndarray, polymers: np.ndarray) -> Law:
    """Ridge regression, shrunk towards the priors' means. Rows whose `y` is NaN take no part."""
    law = LinearLaw(PRIORS[target], terms, polymers, POLYMER_SCATTER + CHAR_SCATTER * terms["char_fraction"].to_numpy())
    design, logs = law.design[~np.isnan(y)], np.log(y[~np.isnan(y)])
    penalties = np.diag((TEST_SCATTER / law.prior_sd) ** 2)
    shifts = np.linalg.solve(design.T @ design + penalties, design.T @ (logs - design @ law.prior_mean))
    return law.with_values(law.prior_mean + shifts)


def _offset_by_fingerprint(each_polymer: pd.DataFrame, offsets: np.ndarray) -> Kernel:
    """Polymers with one fingerprint share the mean of their offsets."""
    fingerprints = each_polymer[list(FINGERPRINT)].to_numpy().round(FINGERPRINT_DECIMALS)
    points, point_of_polymer = np.unique(fingerprints, axis=0, return_inverse=True)
    mean_offsets = np.bincount(point_of_polymer, offsets) / np.bincount(point_of_polymer)
    lengths = np.full(len(FINGERPRINT), FINGERPRINT_LENGTH)
    return Kernel(lengths, points=points / lengths, weights=mean_offsets)


def new_polymer_spread(
    terms: pd.DataFrame, predicted: np.ndarray, measured: np.ndarray, polymers: np.ndarray
) -> Spread:
    """A factor either way, from predictions made without each row's polymer. Polymers count equally."""
    _, polymer_of_row, test_counts = np.unique(polymers, return_inverse=True, return_counts=True)
    scatter_without_char = np.hypot(TEST_SCATTER, POLYMER_SCATTER)
    scatter = scatter_without_char + CHAR_SCATTER * terms["char_fraction"].to_numpy()
    misses = np.abs(np.log(predicted / measured)) / scatter
    level = min(1.0, COVERAGE * (1 + 0.5 / len(test_counts)))  # higher, since a small sample lacks its tail
    covering = np.quantile(misses, level, weights=1 / test_counts[polymer_of_row], method="inverted_cdf")
    scatters = max(LEAST_SCATTERS, float(covering))
    char_fraction = taking([1 + terms.columns.tolist().index("char_fraction")])  # after the prediction
    noise = (char_fraction, linear(CHAR_SCATTER, plus=scatter_without_char))
    return Spread(noise=noise, logarithmic=True, below=scatters, above=scatters)


def taking_terms(terms: pd.DataFrame, names: Sequence[str]) -> Scale:
    return taking(terms.columns.get_indexer(pd.Index(list(names))))
