"""The default model: a scaling law for each target, whose exponents start from physics and move with the data.

The log of a target is linear in a few physical terms. Each polymer also has an offset of its own, so fifty tests of
one polymer say no more about chemistry than a few do. A known polymer keeps its offset; a new one has none.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from jaxmodels.model.fitted import Interval
from jaxmodels.model.steps import Chain, Dense, Exp, Kernel, Scale, Sum
from jaxmodels.scoring import COVERAGE

# For each term, the expected coefficient and its standard deviation.
_CHARRING = {"char_fraction": (-1.5, 1.5), "char_squared": (-3.0, 2.0)}
# Over minutes, a fuel's heat counts for less, since those rich in hydrogen also take more heat to gasify.
_SUSTAINED = _CHARRING | {"ln_flaming_heat": (0.6, 0.15), "ln_flux": (0.7, 0.2)}
PRIORS = {
    # A thick solid ignites after a time that goes as flux⁻², and later if it is stable enough to char.
    "tti_s": {"one": (3.9, 1.0), "ln_flux": (-2.0, 0.2), "ln_thickness": (0.2, 0.15), "char_fraction": (2.0, 1.0)}
    | {"inhibition": (0.3, 0.4), "fraction_O": (-1.0, 1.0)},
    "phrr_kW_m2": {
        "one": (6.7, 1.0),
        "ln_flaming_heat": (1.0, 0.2),
        "ln_flux": (0.6, 0.2),
        "ln_thickness": (-0.1, 0.15),
    }
    | _CHARRING
    | {"char_fraction": (-1.0, 1.5)},
    "hrr180_kW_m2": {"one": (6.2, 1.0), "ln_thickness": (-0.15, 0.15), "ln_burning_180": (1.0, 0.3)} | _SUSTAINED,
    "hrr300_kW_m2": {"one": (6.3, 1.0), "ln_thickness": (-0.1, 0.15), "ln_burning_300": (1.0, 0.3)} | _SUSTAINED,
    "sea_m2_kg": {"one": (5.8, 1.0), "sooting": (2.0, 1.0), "char_squared": (-4.0, 2.0), "fraction_O": (-2.5, 1.5)}
    | {"inhibition": (0.3, 0.5), "ln_flux": (0.1, 0.2)},
}
# Standard deviations of the log. The laws fit charring polymers worst: those depend on how the char swells and cracks.
TEST_SCATTER, POLYMER_SCATTER, CHAR_SCATTER = 0.25, 0.25, 2.0
FINGERPRINT = ("oxygen_demand", "char_fraction", "aromatic_fraction", "fraction_C", "fraction_H", "fraction_O")


class Law(NamedTuple):
    chain: Chain  # from all the terms to the target
    coefficients: dict[str, float]


def fit_law(target: str, terms: pd.DataFrame, y: np.ndarray, polymers: np.ndarray) -> Law:
    names, (expected, spread) = list(PRIORS[target]), np.transpose(list(PRIORS[target].values()))
    _, first, polymer = np.unique(polymers, return_index=True, return_inverse=True)
    offset_spread = POLYMER_SCATTER + CHAR_SCATTER * terms["char_fraction"].to_numpy()[first]
    design = np.hstack([terms.assign(one=1.0)[names], np.eye(len(first))[polymer]])
    prior, precision = np.append(expected, 0 * first), (TEST_SCATTER / np.append(spread, offset_spread)) ** 2
    solved = prior + np.linalg.solve(design.T @ design + np.diag(precision), design.T @ (np.log(y) - design @ prior))
    slopes, offsets = solved[1 : len(names)], solved[len(names) :]

    lengths = np.full(len(FINGERPRINT), 1e-3)  # so short that only the same composition matches
    points, same = np.unique(terms[list(FINGERPRINT)].to_numpy()[first].round(9), axis=0, return_inverse=True)
    known = Kernel(lengths, points / lengths, np.bincount(same, offsets) / np.bincount(same))
    members = (_taking(terms, names[1:]), Dense(slopes[None], solved[:1])), (_taking(terms, FINGERPRINT), known)
    return Law((Sum(members), Exp(20.0)), dict(zip(names, solved.tolist(), strict=False)))


def new_polymer_interval(
    terms: pd.DataFrame, predicted: np.ndarray, measured: np.ndarray, polymers: np.ndarray
) -> Interval:
    """A factor either way, from predictions made without each row's polymer. Polymers count equally."""
    _, polymer, tests = np.unique(polymers, return_inverse=True, return_counts=True)
    least = np.hypot(TEST_SCATTER, POLYMER_SCATTER)
    misses = np.abs(np.log(predicted / measured)) / (least + CHAR_SCATTER * terms["char_fraction"].to_numpy())
    level = min(1.0, COVERAGE * (1 + 0.5 / len(tests)))
    # A few polymers can agree by luck, so the width never falls much below what the scatters imply.
    size = max(1.3, float(np.quantile(misses, level, weights=1 / tests[polymer], method="inverted_cdf")))
    ratio = (
        _taking(terms, ["char_fraction"]),
        Dense(np.array([[size * CHAR_SCATTER]]), np.array([size * least])),
        Exp(20.0),
    )
    return Interval((0, 1), (0, 0), ratio=ratio)


def _taking(terms: pd.DataFrame, columns: Sequence[str]) -> Scale:
    zeros = np.zeros(len(columns))
    return Scale(terms.columns.get_indexer(pd.Index(list(columns))), zeros, zeros, zeros, zeros + 1)
