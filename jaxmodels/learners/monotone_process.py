"""A Gaussian process that only rises or falls with some inputs: a curve for each of those, plus a surface in the rest.

A curve is straight between its knots, so it is monotone everywhere if it is so at them (Maatouk and Bay, 2017).
"""

from dataclasses import dataclass

import numpy as np
import scipy  # its parts load on first use

from jaxmodels.learners.base import Examples, Fit
from jaxmodels.learners.constrained import nearest_allowed
from jaxmodels.learners.gaussian_process import GaussianProcess, covariance_of
from jaxmodels.learners.scaling import input_clip
from jaxmodels.model.steps import Chain, Kernel, Piecewise, Sum, linear, matern, taking

KNOTS = 24  # among the data; one more lies beyond each end


@dataclass(frozen=True)
class MonotoneProcess(GaussianProcess):
    OBEYS_SIGNS = True

    def details(self) -> list[str]:
        return ["monotone"]

    def fit(self, examples: Examples, seed: int) -> Fit:
        x, y, signs = examples.x, examples.y, examples.signs
        if signs is None or not signs.any():
            return super().fit(examples, seed)
        found = self.likeliest(examples, seed)
        signed, free = np.flatnonzero(signs), np.flatnonzero(signs == 0)
        points = x[:, free] / found.lengths[free]
        of_the_rest = covariance_of(matern(points, points)[0], found, [], examples.row_weights)

        knots = np.array([_knots(x[:, column]) for column in signed])
        hats = np.hstack([_hats(x[:, column], own) for column, own in zip(signed, knots, strict=True)])
        scaled = (knots / found.lengths[signed, None])[..., None]
        prior = found.signal * scipy.linalg.block_diag(*(matern(each, each)[0] for each in scaled))
        gain = scipy.linalg.solve(of_the_rest + hats @ prior @ hats.T, hats @ prior, assume_a="pos").T
        variances, axes = np.linalg.eigh(prior - gain @ hats @ prior)
        rises = np.kron(np.diag(signs[signed]), np.diff(np.eye(knots.shape[1]), axis=0))
        values = nearest_allowed(gain @ y, axes * np.sqrt(np.abs(variances)), rises).reshape(knots.shape)
        values = signs[signed, None] * np.maximum.accumulate(signs[signed, None] * values, axis=1)  # despite rounding

        weights = scipy.linalg.solve(of_the_rest, y - hats @ values.ravel(), assume_a="pos")
        parts: list[Chain] = [(taking(signed), Piecewise(knots, values), linear(*np.ones(len(signed))))]
        if not len(free):
            return Fit((*parts[0], linear(1, plus=(1 + found.signal) * weights.sum())))
        parts.append((taking(free), Kernel(found.lengths[free], points, found.signal * weights)))
        return Fit((Sum(tuple(parts)), linear(1, plus=weights.sum())))


def _knots(column: np.ndarray) -> np.ndarray:
    """Midway between even spacing and even counts."""
    shares, reach = np.linspace(0, 1, KNOTS), input_clip(column[:, None])
    inner = (np.quantile(column, shares) + column.min() + shares * np.ptp(column)) / 2
    return np.concatenate([reach.low, inner, reach.high])


def _hats(column: np.ndarray, knots: np.ndarray) -> np.ndarray:
    """(rows, knots): each knot's share in the value of a line through them."""
    return np.column_stack([np.interp(column, knots, one) for one in np.eye(len(knots))])
