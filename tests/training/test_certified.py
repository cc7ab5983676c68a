"""Levenberg-Marquardt reaches NIST's certified answers, from both of each problem's starts."""

import re

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax.numpy import exp

import jaxmodels as jm


def cubic_ratio(b, x):
    return jnp.polyval(b[3::-1], x) / (1 + x * jnp.polyval(b[:3:-1], x))


def bell(x, height, centre, width):
    return height * exp(-(((x - centre) / width) ** 2))


MODELS = {
    "Misra1a": lambda b, x: b[0] * (1 - exp(-b[1] * x)),
    "Chwirut2": lambda b, x: exp(-b[0] * x) / (b[1] + b[2] * x),
    "Gauss1": lambda b, x: b[0] * exp(-b[1] * x) + bell(x, *b[2:5]) + bell(x, *b[5:]),
    "Hahn1": cubic_ratio,
    "Thurber": cubic_ratio,
    "Eckerle4": lambda b, x: bell(x, b[0] / b[1], b[2], b[1] * 2**0.5),
    "MGH09": lambda b, x: b[0] * (x**2 + x * b[1]) / (x**2 + x * b[2] + b[3]),
    "Rat43": lambda b, x: b[0] / (1 + exp(b[1] - b[2] * x)) ** (1 / b[3]),
}


@pytest.mark.parametrize("name", MODELS)
def test_certified_parameters_and_standard_errors(public_data, name):
    path = public_data / "nist_strd" / f"{name}.dat"
    *starts, certified, errors = np.loadtxt(re.findall(r"b\d =(.*)", path.read_text())).T
    y, x = np.loadtxt(path, skiprows=60).T
    with jax.enable_x64():
        fits = jax.vmap(lambda start: jm.least_squares(lambda b: MODELS[name](b, x) - y, start, 1000))(np.array(starts))
    for params, squares, curvature, status, _ in zip(*map(np.asarray, fits), strict=True):
        assert status == jm.Status.CONVERGED
        np.testing.assert_allclose(params, certified, rtol=1e-6)
        variances = np.diag(np.linalg.inv(curvature)) * squares / (len(y) - len(params))
        np.testing.assert_allclose(np.sqrt(variances), errors, rtol=1e-4)


def test_a_pytree_of_parameters_in_float32():
    t = np.linspace(0, 4, 20)
    fit = jm.least_squares(lambda p: p["size"] * exp(-p["rate"] * t) - 3 * np.exp(-0.7 * t), {"size": 1, "rate": 2.0})
    assert fit.params == pytest.approx({"size": 3, "rate": 0.7}, rel=1e-4)
    assert fit.status == jm.Status.CONVERGED
    assert fit.iterations < 60
