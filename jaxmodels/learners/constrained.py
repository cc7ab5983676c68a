"""The likeliest coefficients that keep to linear inequalities."""

import numpy as np
import scipy  # its parts load on first use


def nearest_allowed(mean: np.ndarray, root: np.ndarray, limits: np.ndarray) -> np.ndarray:
    """The mode of a normal distribution of covariance root · rootᵀ, among the values for which limits · values >= 0.

    It is a least-distance problem, which non-negative least squares solves (Lawson and Hanson, 1974, chapter 23).
    """
    if (limits @ mean >= 0).all():
        return mean
    equations = np.vstack([(limits @ root).T, -limits @ mean])
    equations /= np.linalg.norm(equations, axis=0).clip(min=np.finfo(float).tiny)
    wanted = np.eye(len(equations))[-1]
    misses = equations @ scipy.optimize.nnls(equations, wanted, maxiter=50 * len(limits))[0] - wanted
    return np.asarray(mean - root @ misses[:-1] / misses[-1])
