"""The Gaussian copula: one multivariate normal over the normal scores, so it keeps only monotone relations."""

import numpy as np

from jaxmodels.synth.coding import Coded, Sampler


def fit(real: Coded, rng: np.random.Generator) -> Sampler:
    mean = real.values.mean(axis=0)
    covariance = np.atleast_2d(np.cov(real.values.T))
    return lambda rows: rng.multivariate_normal(mean, covariance, rows, method="eigh", check_valid="ignore")
