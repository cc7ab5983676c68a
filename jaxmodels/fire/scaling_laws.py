"""The default model: a scaling law for each target, whose exponents start from physics and move with the data.

The log of a target is linear in a few physical terms. Each polymer also has an offset of its own, so fifty tests of
one polymer say no more about chemistry than a few do. A known polymer keeps its offset; a new one has none.
"""

from collections.abc import Sequence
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


# Of the mean heat release over some minutes.
_SUSTAINED = {
    "char_fraction": Prior(-1.5, sd=1.5),
    "char_squared": Prior(-3.0, sd=2.0),
    # Over minutes, a fuel's heat counts for less, since those rich in hydrogen also take more heat to gasify.
    "ln_flaming_heat": Prior(0.6, sd=0.15),
    "ln_flux": Prior(0.7, sd=0.2),
}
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
        "one": Prior(6.7, sd=1.0),
        "ln_flaming_heat": Prior(1.0, sd=0.2),
        "ln_flux": Prior(0.6, sd=0.2),
        "ln_thickness": Prior(-0.1, sd=0.15),
        "char_fraction": Prior(-1.0, sd=1.5),
        "char_squared": Prior(-3.0, sd=2.0),
    },
    "hrr180_kW_m2": {
        "one": Prior(6.2, sd=1.0),
        "ln_thickness": Prior(-0.15, sd=0.15),
        "ln_burning_180": Prior(1.0, sd=0.3),
        **_SUSTAINED,
    },
    "hrr300_kW_m2": {
        "one": Prior(6.3, sd=1.0),
        "ln_thickness": Prior(-0.1, sd=0.15),
        "ln_burning_300": Prior(1.0, sd=0.3),
        **_SUSTAINED,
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
    chain: Chain  # from all the terms to the target
    coefficients: dict[str, float]


def fit_law(target: str, terms: pd.DataFrame, y: np.ndarray, polymers: np.ndarray) -> Law:
    priors = PRIORS[target]
    names = list(priors)
    _, first_rows, polymer_of_row = np.unique(polymers, return_index=True, return_inverse=True)
    each_polymer = terms.iloc[first_rows]
    is_polymer = np.eye(len(each_polymer))[polymer_of_row]
    offset_sd = POLYMER_SCATTER + CHAR_SCATTER * each_polymer["char_fraction"].to_numpy()
    solved = _most_probable(
        design=np.hstack([terms.assign(one=1.0)[names], is_polymer]),
        y=np.log(y),
        prior_mean=np.append([prior.mean for prior in priors.values()], np.zeros(len(each_polymer))),
        prior_sd=np.append([prior.sd for prior in priors.values()], offset_sd),
    )
    coefficients, offsets = np.split(solved, [len(names)])

    physics = (_taking(terms, names[1:]), Dense(weights=coefficients[None, 1:], bias=coefficients[:1]))
    own_offset = (_taking(terms, FINGERPRINT), _offset_by_fingerprint(each_polymer, offsets))
    chain = (Sum((physics, own_offset)), FROM_LOG)
    return Law(chain, dict(zip(names, coefficients.tolist(), strict=True)))


def _most_probable(design: np.ndarray, y: np.ndarray, prior_mean: np.ndarray, prior_sd: np.ndarray) -> np.ndarray:
    """The coefficients of a linear model with normal priors: ridge regression, shrunk towards their means."""
    penalties = (TEST_SCATTER / prior_sd) ** 2
    unexplained = y - design @ prior_mean
    return np.asarray(prior_mean + np.linalg.solve(design.T @ design + np.diag(penalties), design.T @ unexplained))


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


def _taking(terms: pd.DataFrame, names: Sequence[str]) -> Scale:
    return taking(terms.columns.get_indexer(pd.Index(list(names))))
