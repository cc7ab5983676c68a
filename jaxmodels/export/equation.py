"""A single network written out for people: its equation and its table of weights."""

from collections.abc import Iterator
from itertools import count
from typing import NamedTuple

from jaxmodels.export.program import Operation, Output, Program
from jaxmodels.model.steps import Blend, Dense, Exp, Median, Scale, Sum

LEGEND = "Each x is an input, z a scaled input, h a neuron. sigmoid(t) = 1 / (1 + exp(-t)); relu(t) = max(t, 0)."


class Weight(NamedTuple):
    sink: str
    source: str
    value: float


class Equation(NamedTuple):
    target: str
    inputs: list[str]  # lines that say which column each x is
    formulas: list[str]
    weights: list[Weight]

    @property
    def lines(self) -> list[str]:
        return self.inputs + self.formulas


def equations(program: Program) -> list[Equation]:
    """One for each target whose model is a network, or the median of its several starts."""
    return [_equation(program, output) for output in program.outputs if _is_network(output)]


def _is_network(output: Output) -> bool:
    if any(isinstance(step, Sum | Blend) for step in output.predictor.chain):
        return False
    return all(isinstance(each.step, Scale | Dense | Exp | Median) for each in output.instructions)


def _equation(program: Program, output: Output) -> Equation:
    coded = sorted({slot for each in output.instructions for slot in each.reads if slot < len(program.terms)})
    names = {slot: f"x{slot + 1}" for slot in coded} | _names_of_results(output)
    inputs = [f"{names[slot]} = {program.terms[slot]!r}" for slot in coded]
    formulas: list[str] = []
    weights: list[Weight] = []
    for each in output.instructions:
        sources = [names[slot] for slot in each.reads]
        sinks = [names[slot] for slot in each.writes]
        for sink, formula in zip(sinks, _formulas(each.step, sources), strict=True):
            formulas.append(f"{sink} = {formula}")
        if isinstance(each.step, Dense):
            weights += _weights(each.step, sources, sinks)
    return Equation(output.target.name, inputs, formulas, weights)


def _names_of_results(output: Output) -> dict[int, str]:
    scaled, neurons = count(1), count(1)
    names = {}
    for each in output.instructions:
        for slot in each.writes:
            if slot == output.slots.predicted:
                names[slot] = "y"
            elif isinstance(each.step, Scale):
                names[slot] = f"z{next(scaled)}"
            else:
                names[slot] = f"h{next(neurons)}"
    return names


def _formulas(step: Operation, sources: list[str]) -> Iterator[str]:
    match step:
        case Scale():
            for name, knee, centre, spread in zip(sources, step.knee, step.centre, step.spread, strict=True):
                value = f"asinh({name} / {knee:.10g})" if knee > 0 else name
                yield f"({value} {_signed(-centre)}) / {spread:.10g}"
        case Dense():
            for row, bias in zip(step.weights, step.bias, strict=True):
                terms = [f"{_signed(weight)}*{name}" for weight, name in zip(row, sources, strict=True) if weight]
                total = " ".join([f"{bias:.10g}", *terms])
                yield total if step.transfer == "linear" else f"{step.transfer}({total})"
        case Exp():
            for name in sources:
                yield f"exp(min({name}, {step.ceiling:.10g}))"
        case Median():
            yield f"median({', '.join(sources)})"


def _weights(layer: Dense, sources: list[str], sinks: list[str]) -> Iterator[Weight]:
    """Those that are not 0."""
    for sink, row, bias in zip(sinks, layer.weights.tolist(), layer.bias.tolist(), strict=True):
        for source, value in zip(["bias", *sources], [bias, *row], strict=True):
            if value:
                yield Weight(sink, source, value)


def _signed(number: float) -> str:
    sign = "-" if number < 0 else "+"
    return f"{sign} {abs(number):.10g}"
