"""A single network written out for people: its equation and its table of weights."""

from collections.abc import Iterator
from itertools import count
from typing import NamedTuple

from jaxmodels.export.program import Instruction, Output, Program

LEGEND = "Each x is an input, z a scaled input, h a neuron. sigmoid(t) = 1 / (1 + exp(-t)); relu(t) = max(t, 0)."


class Equation(NamedTuple):
    target: str
    lines: list[str]
    weights: list[tuple[str, str, float]]  # to, from, weight


def equations(program: Program) -> list[Equation]:
    """One for each target whose model is a network, or the median of its several starts."""
    return [_equation(program, output) for output in program.outputs if _is_network(output)]


def _is_network(output: Output) -> bool:
    plain = all(each.op in ("scale", "dense", "exponential", "middle") for each in output.instructions)
    return plain and all(step.op not in ("sum", "blend") for step in output.predictor.chain)


def _equation(program: Program, output: Output) -> Equation:
    read = sorted({slot for each in output.instructions for slot in each.reads if slot < len(program.terms)})
    names = {slot: f"x{slot + 1}" for slot in read}
    lines, weights = [f"{names[slot]} = {program.terms[slot]!r}" for slot in read], []
    scaled, neurons = count(1), count(1)
    for each in output.instructions:
        x = [names[slot] for slot in each.reads]
        for slot, formula in zip(each.writes, _formulas(each, x), strict=True):
            names[slot] = f"z{next(scaled)}" if each.op == "scale" else f"h{next(neurons)}"
            if slot == output.slots[0]:
                names[slot] = "y"
            lines.append(f"{names[slot]} = {formula}")
        if each.op == "dense":
            for slot, row, bias in zip(each.writes, *(array.tolist() for array in each.arrays.values()), strict=True):
                weights += [(names[slot], *pair) for pair in zip(["bias", *x], [bias, *row], strict=True) if pair[1]]
    return Equation(output.target.name, lines, weights)


def _formulas(each: Instruction, x: list[str]) -> Iterator[str]:
    if each.op == "scale":
        for name, _, knee, centre, spread in zip(x, *each.arrays.values(), strict=True):
            value = f"asinh({name} / {knee:.10g})" if knee > 0 else name
            yield f"({value} {_signed(-centre)}) / {spread:.10g}"
    elif each.op == "dense":
        for row, bias in zip(*each.arrays.values(), strict=True):
            total = " ".join([f"{bias:.10g}", *(f"{_signed(w)}*{name}" for w, name in zip(row, x, strict=True) if w)])
            yield total if each.transfer == "linear" else f"{each.transfer}({total})"
    elif each.op == "exponential":
        yield from (f"exp(min({name}, {each.arrays['ceiling'][0]:.10g}))" for name in x)
    else:
        yield f"median({', '.join(x)})"


def _signed(number: float) -> str:
    return f"{'-' if number < 0 else '+'} {abs(number):.10g}"
