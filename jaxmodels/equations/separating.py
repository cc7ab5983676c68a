"""The parameters that a formula is linear in. Least squares gives those exactly, so only the rest need a search.

This is variable projection (Golub and Pereyra, 1973).
"""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass

from jaxmodels.arrays import NumpyOrJax
from jaxmodels.equations.reading import Equation
from jaxmodels.model.expressions import Call, Column, Expression, call, columns_in

RIDGE = 1e-13  # on terms of length 1, so that two which coincide still leave an answer

Terms = dict[int | None, Expression]  # what multiplies each linear column; under None, what is left


@dataclass(frozen=True)
class Separated:
    """offset + Σ coefficient · term, where neither holds a linear parameter."""

    offset: Expression
    terms: tuple[Expression, ...]
    linear: tuple[int, ...]  # the parameters' places, in the order of `terms`
    others: tuple[int, ...]

    def projected(
        self, work_out: Callable[[Expression], NumpyOrJax], y: NumpyOrJax, root_weights: NumpyOrJax
    ) -> tuple[NumpyOrJax, NumpyOrJax]:
        """The best linear parameters (…, terms), and the weighted residuals (…, rows) that they leave."""
        wanted = (y - work_out(self.offset)) * root_weights
        xp = wanted.__array_namespace__()
        if not self.terms:
            return wanted[..., :0], wanted
        wanted, *terms = xp.broadcast_arrays(wanted, *(work_out(term) * root_weights for term in self.terms))
        basis = xp.stack(terms, axis=-2)
        lengths = xp.linalg.vector_norm(basis, axis=-1, keepdims=True)
        basis = basis / lengths
        gram = basis @ basis.mT + RIDGE * xp.eye(len(terms))
        coefficients = xp.linalg.solve(gram, basis @ wanted[..., None])
        return (coefficients / lengths)[..., 0], wanted - (coefficients * basis).sum(axis=-2)


def separate(equation: Equation) -> Separated:
    """A bounded parameter is searched for, even if it is linear."""
    first = len(equation.inputs)
    linear: list[int] = []
    terms: Terms = {None: equation.expression}
    for place, parameter in enumerate(equation.parameters):
        found = _terms(equation.expression, [first + each for each in (*linear, place)])
        if found and not parameter.is_bounded:
            linear, terms = [*linear, place], found
    return Separated(
        offset=terms.get(None, 0.0),
        terms=tuple(terms[first + place] for place in linear),
        linear=tuple(linear),
        others=tuple(place for place in range(len(equation.parameters)) if place not in linear),
    )


def _terms(expression: Expression, linear: Collection[int]) -> Terms | None:
    """None unless it is linear in all those columns at once."""
    if columns_in(expression).isdisjoint(linear):
        return {None: expression}
    if isinstance(expression, Column):
        return {expression.column: 1.0}
    assert isinstance(expression, Call)
    parts = [_terms(each, linear) for each in expression.arguments]
    known = [part for part in parts if part]
    return _combined(expression, known) if len(known) == len(parts) else None


def _combined(expression: Call, parts: Sequence[Terms]) -> Terms | None:
    function, first, last = expression.function, parts[0], parts[-1]
    if function == "negative":
        return {key: call(function, term) for key, term in first.items()}
    if function in ("add", "subtract"):
        return {key: call(function, first.get(key, 0.0), last.get(key, 0.0)) for key in first | last}
    if function in ("multiply", "divide") and set(last) == {None}:
        return {key: call(function, term, last[None]) for key, term in first.items()}
    if function == "multiply" and set(first) == {None}:
        return {key: call(function, first[None], term) for key, term in last.items()}
    return None
