import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from jaxmodels.equations.reading import read_equation
from jaxmodels.equations.separating import separate
from jaxmodels.errors import InputError
from jaxmodels.model.expressions import spelled, worked_out

COLUMNS = ["t", "T", "Time (s)", "dose", "a-b", "y"]


def value(text, *values):
    return worked_out(read_equation(text, COLUMNS, "y").expression, list(map(np.float64, values)))


@pytest.mark.parametrize(
    ("text", "inputs", "parameters"),
    [
        ("a*exp(-k*t) + c", ["t"], ["a", "k", "c"]),
        ("y = A*exp(-E/(8.314*T))", ["T"], ["A", "E"]),
        ("k*time + K*DOSE", ["Time (s)", "dose"], ["k", "K"]),
        ("lambda*Time (s) + `a-b`", ["Time (s)", "a-b"], ["lambda"]),
        ("a*e^(-t/τ) + pi", ["t"], ["a", "τ"]),
        ("d + e*t", ["t"], ["d", "e"]),
    ],
)
def test_columns_and_parameters_are_told_apart(text, inputs, parameters):
    equation = read_equation(text, COLUMNS, "y")
    assert list(equation.inputs) == inputs
    assert [each.name for each in equation.parameters] == parameters


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("-t^2 + a", -6),
        ("a*2^t^2", 3 * 2**9),
        ("2t² − a÷6", 17.5),
        ("a*exp[-t]", 3 * math.exp(-3)),
        ("a*e**t", 3 * math.exp(3)),
        ("LN(t) + log(a) + log10(1e2) + 2(t)", 2 * math.log(3) + 8),
        ("sinh(t) + erfc(a) + tan(1)", math.sinh(3) + math.erfc(3) + math.tan(1)),
    ],
)
def test_it_is_read_as_mathematics(text, expected):
    assert value(text, 3, 3) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a*t + __import__('os')", "no sign of arithmetic"),
        ("a*t.real", "no sign of arithmetic"),
        ("a*open(t)", "'open' is not a function"),
        ("a(1 - t)", r"write a\*"),
        ("(a)(t + 1)(2)", "missing before a bracket|not a function"),
        ("a*(t", "bracket is missing"),
        ("a*dosee", "names no column.*'dose'"),
        ("2*t", "no parameter"),
        ("a*y + t", "predict itself"),
        ("log(y) = a*t", "--log-target"),
        ("2*y = a*t", "only the target"),
        ("A*exp(-E/8.314T)", "two ways"),
        ("A*exp(-E/8.314(T + 273))", "two ways"),
        ("a*e^-2t", "two ways"),
        ("A*exp(-E/RT)", r"write R\*T"),
        ("a*min(t)", "takes 2 arguments"),
        ("a*exp + t", "exp is a function"),
        ("a*1e999*t", "too large"),
        ("a*t" + "+1" * 100, "nested"),
        ("a*t" + " " * 1000, "1,000 characters"),
        ("a*" + "cosh(" * 30 + "t" + ")" * 30, "too long"),
        ("", "cannot be read"),
    ],
)
def test_refusals(text, message):
    with pytest.raises(InputError, match=message):
        read_equation(text, COLUMNS, "y")


PIECES = [*"atke2+-*/^(),=[]`.² ", "exp(", "max(", "dose", "1e3", "**", "y", "<", "pi", "//", "if", "None"]


@settings(derandomize=True, max_examples=600, deadline=None, database=None)
@given(st.lists(st.sampled_from(PIECES), max_size=12).map("".join) | st.text(max_size=8), st.booleans())
def test_any_text_is_refused_or_means_the_same_when_written_out(text, is_framed):
    try:
        equation = read_equation(f"b*t + {text}" if is_framed else text, COLUMNS, "y")
    except InputError:
        return
    names = [f"v{place}" for place in range(len(equation.inputs) + len(equation.parameters))]
    again = read_equation(f"{spelled(equation.expression, names)} + 0*spare", [*names, "y"], "y")
    values = dict(zip(names, np.linspace(0.5, 2, len(names)), strict=True))
    found = worked_out(again.expression, [*map(values.get, again.inputs), np.float64(1)])
    np.testing.assert_allclose(found, worked_out(equation.expression, list(values.values())))


@pytest.mark.parametrize(
    ("text", "linear"),
    [("a*exp(-k*t) + c", "ac"), ("a*(t + b)/(c + t)", "a"), ("(a - b*t)/(1 + c*t)", "ab"), ("exp(a*t)", "")],
)
def test_the_linear_parameters_are_found(text, linear):
    equation = read_equation(text, COLUMNS, "y")
    assert "".join(equation.parameters[place].name for place in separate(equation).linear) == linear
