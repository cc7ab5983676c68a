"""A Gaussian process for classes: least squares on their indicators, made into probabilities by a logistic model of
its leave-one-out answers (Rasmussen and Williams, 2006, section 6.5)."""

from dataclasses import dataclass

import numpy as np
import scipy  # its parts load on first use

from jaxmodels.learners.base import Examples, Fit
from jaxmodels.learners.gaussian_process import GaussianProcess, covariance_of
from jaxmodels.learners.logistic import likeliest_scores
from jaxmodels.model.chances import scores_needed, softmax
from jaxmodels.model.steps import Join, Kernel, matern

PENALTY = 0.3


@dataclass(frozen=True)
class ClassProcess(GaussianProcess):
    CLASSIFIES = True

    def fit(self, examples: Examples, seed: int) -> Fit:
        centred = (examples.indicators - examples.indicators.mean(axis=0))[:, -scores_needed(examples.classes) :]
        y = centred / centred.std()
        found = self.likeliest(examples._replace(y=y), seed)
        lengths = np.broadcast_to(found.lengths, examples.x.shape[1])
        points = examples.x / lengths
        covariance = covariance_of(matern(points, points)[0], found, [], examples.row_weights)
        inverse = scipy.linalg.inv(covariance, overwrite_a=True)
        weights = inverse @ y
        left_out = y - weights / inverse.diagonal()[:, None] - weights.sum(axis=0)  # less the constant, as kernels are
        kernels = Join(tuple((Kernel(lengths, points, found.signal * each),) for each in weights.T))
        return Fit((kernels, likeliest_scores(examples._replace(x=left_out), PENALTY), *softmax(examples.classes)))
