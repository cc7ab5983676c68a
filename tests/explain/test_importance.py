import numpy as np
import pytest

from jaxmodels.explain.directions import direction
from jaxmodels.explain.importance import importance
from jaxmodels.model.inputs import Number
from jaxmodels.model.steps import Dense


def test_shares_of_a_linear_model_go_as_its_squared_slopes():
    x = np.random.default_rng(0).normal(size=(1000, 3))
    shares = importance((Dense(np.array([[1.0, 0, 2]]), np.zeros(1)),), [Number(name) for name in "abc"], x)
    assert list(shares.index) == ["c", "a", "b"]
    assert shares.tolist() == pytest.approx([0.8, 0.2, 0], abs=0.08)


def test_an_input_that_only_test_rows_have_goes_no_way():
    x = np.column_stack([np.arange(10.0), np.full(10, np.nan)])
    chain = (Dense(np.array([[1.0, 0]]), np.zeros(1)),)
    assert direction(chain, [Number("a"), Number("b")], x, "b").way == "no effect"
