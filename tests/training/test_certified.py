"""Levenberg-Marquardt reaches NIST's certified answers, from both of each problem's starts."""

import re

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax.numpy import exp
from scipy.stats import linregress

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


@pytest.mark.slow
@pytest.mark.parametrize("name", MODELS)
def test_certified_parameters_and_standard_errors(public_data, name):
    path = public_data / "nist_strd" / f"{name}.dat"
    *starts, certified, errors = np.loadtxt(re.findall(r"b\d =(.*)", path.read_text())).T
    y, x = np.loadtxt(path, skiprows=60).T
    with jax.enable_x64():
        fits = jax.vmap(lambda start: jm.least_squares(lambda b: MODELS[name](b, x) - y, start, 1000))(np.array(starts))
    assert (fits.status == jm.Status.CONVERGED).all()
    np.testing.assert_allclose(fits.params, [certified] * 2, rtol=1e-6)
    np.testing.assert_allclose(fits.stderr, [errors] * 2, rtol=1e-4)


def test_a_pytree_of_parameters_in_float32():
    t = np.linspace(0, 4, 20)
    fit = jm.least_squares(lambda p: p["size"] * exp(-p["rate"] * t) - 3 * np.exp(-0.7 * t), {"size": 1, "rate": 2.0})
    assert fit.params == pytest.approx({"size": 3, "rate": 0.7}, rel=1e-4)
    assert fit.status == jm.Status.CONVERGED
    assert fit.iterations < 60


def test_parameters_that_the_data_cannot_tell_apart_have_no_finite_error():
    t = np.linspace(0, 4, 20)
    y = 3 + 2 * t + np.random.default_rng(0).normal(size=20)
    start = {"a": 1.0, "b": 1.0, "slope": 0.0, "unused": 0.0}
    fit = jm.least_squares(lambda p: p["a"] * p["b"] + p["slope"] * t - y, start)
    expected = {"a": np.inf, "b": np.inf, "slope": linregress(t, y).stderr, "unused": np.inf}
    assert fit.stderr == pytest.approx(expected, rel=1e-3)
