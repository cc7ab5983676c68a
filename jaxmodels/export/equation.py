"""A single network or polynomial written out for people: its equation and its table of weights."""

from collections import Counter
from collections.abc import Iterator
from itertools import count
from typing import NamedTuple

from jaxmodels.export.program import HUGE, Instruction, Output, Program
from jaxmodels.model.steps import Blend, Clip, Dense, Exp, Median, Products, Scale, Sum

LEGEND = (
    "Each x is an input, z a scaled input, h a neuron or a weighted sum.",
    "clip(t, a, b) = min(max(t, a), b); sigmoid(t) = 1 / (1 + exp(-t)); relu(t) = max(t, 0);",
    "silu(t) = t · sigmoid(t).",
)

Legible = Scale | Clip | Products | Dense | Exp | Median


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


class _Stage(NamedTuple):
    """An instruction and the clip that follows it, if there is one. They are written on the same lines."""

    instruction: Instruction
    clip: Clip | None
    results: range


def equations(program: Program) -> list[Equation]:
    """One for each target whose model is a polynomial, a network, or the median of a network's several starts."""
    return [_equation(program, output) for output in program.outputs if _is_legible(output)]


def _is_legible(output: Output) -> bool:
    if any(isinstance(step, Sum | Blend) for step in output.predictor.chain):
        return False
    return all(isinstance(each.step, Legible) for each in output.instructions)


def _equation(program: Program, output: Output) -> Equation:
    coded = sorted({slot for each in output.instructions for slot in each.reads if slot < len(program.terms)})
    stages = _stages(output.instructions)
    names = {slot: f"x{slot + 1}" for slot in coded} | _names_of_results(stages, output.slots.predicted)
    inputs = [f"{names[slot]} = {program.terms[slot]!r}" for slot in coded]
    formulas: list[str] = []
    weights: list[Weight] = []
    for stage in stages:
        step = stage.instruction.step
        sources = [names[slot] for slot in stage.instruction.reads]
        made = _formulas(stage.instruction, sources)
        if stage.clip:
            made = map(_clipped, made, stage.clip.low, stage.clip.high)
        if isinstance(step, Products):  # spelled out where they are used, as the terms of a polynomial are
            names.update(zip(stage.results, made, strict=True))
            continue
        sinks = [names[slot] for slot in stage.results]
        formulas += [f"{sink} = {formula}" for sink, formula in zip(sinks, made, strict=True)]
        if isinstance(step, Dense):
            weights += _weights(step, sources, sinks)
    return Equation(output.target.name, inputs, formulas, weights)


def _stages(instructions: list[Instruction]) -> list[_Stage]:
    readers = Counter(slot for each in instructions for slot in each.reads)
    stages: list[_Stage] = []
    for each in instructions:
        follows_on = bool(stages) and each.reads == list(stages[-1].instruction.writes)
        is_only_reader = all(readers[slot] == 1 for slot in each.reads)
        if isinstance(each.step, Clip) and follows_on and is_only_reader:
            stages[-1] = stages[-1]._replace(clip=each.step, results=each.writes)
        else:
            stages.append(_Stage(each, clip=None, results=each.writes))
    return stages


def _names_of_results(stages: list[_Stage], predicted: int) -> dict[int, str]:
    scaled, neurons = count(1), count(1)
    names = {}
    for stage in stages:
        step = stage.instruction.step
        for slot in stage.results:
            if slot == predicted:
                names[slot] = "y"
            elif isinstance(step, Scale | Clip):
                names[slot] = f"z{next(scaled)}"
            elif not isinstance(step, Products):
                names[slot] = f"h{next(neurons)}"
    return names


def _formulas(instruction: Instruction, sources: list[str]) -> Iterator[str]:
    match step := instruction.step:
        case Scale():
            for name, knee, centre, spread in zip(sources, step.knee, step.centre, step.spread, strict=True):
                value = f"asinh({name} / {knee:.10g})" if knee > 0 else name
                yield f"({value} {_signed(-centre)}) / {spread:.10g}"
        case Clip():
            yield from map(_clipped, sources, step.low, step.high)
        case Products():
            for left, right in zip(step.left, step.right, strict=True):
                yield f"{sources[left]}*{sources[right]}"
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


def _clipped(formula: str, low: float, high: float) -> str:
    has_low, has_high = low > -HUGE, high < HUGE
    if has_low and has_high:
        return f"clip({formula}, {low:.10g}, {high:.10g})"
    if has_low:
        return f"max({formula}, {low:.10g})"
    if has_high:
        return f"min({formula}, {high:.10g})"
    return formula


def _weights(layer: Dense, sources: list[str], sinks: list[str]) -> Iterator[Weight]:
    """Those that are not 0."""
    for sink, row, bias in zip(sinks, layer.weights.tolist(), layer.bias.tolist(), strict=True):
        for source, value in zip(["bias", *sources], [bias, *row], strict=True):
            if value:
                yield Weight(sink, source, value)


def _signed(number: float) -> str:
    sign = "-" if number < 0 else "+"
    return f"{sign} {abs(number):.10g}"
