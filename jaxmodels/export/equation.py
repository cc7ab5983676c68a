"""A single network, polynomial or formula written out for people: its equation and its table of weights."""

from collections import Counter
from collections.abc import Iterator
from itertools import count
from typing import NamedTuple

from jaxmodels.export.polynomials import multiplied_out
from jaxmodels.export.program import HUGE, Instruction, Program
from jaxmodels.model.expressions import spelled
from jaxmodels.model.steps import Arithmetic, Blend, Chain, Clip, Dense, Exp, Median, Products, Scale, Sum

# What an equation explains, each if its formulas hold this text.
LEGEND = {
    "z1 =": "Each x is an input, and each z a scaled input.",
    "h1 =": "Each h is a neuron or a step on the way.",
    "clip(": "clip(t, a, b) = min(max(t, a), b).",
    "sigmoid(": "sigmoid(t) = 1 / (1 + exp(-t)).",
    "relu(": "relu(t) = max(t, 0).",
    "silu(": "silu(t) = t / (1 + exp(-t)).",
}
DIGITS = "{:.10g}".format

Legible = Scale | Clip | Products | Dense | Exp | Arithmetic | Median


class Weight(NamedTuple):
    sink: str
    source: str
    value: float


class Equation(NamedTuple):
    target: str
    title: str  # says what its results are called
    inputs: list[str]  # lines that say which column each x is
    formulas: list[str]
    weights: list[Weight]
    plainly: list[str]  # for a polynomial, the same in one formula

    @property
    def lines(self) -> list[str]:
        return self.inputs + self.formulas

    @property
    def legend(self) -> list[str]:
        return [line for mark, line in LEGEND.items() if any(mark in formula for formula in self.formulas)]


class _Wanted(NamedTuple):
    """What an equation is to be written for."""

    target: str
    title: str
    chain: Chain
    results: dict[int, str]  # a name for each slot


class _Stage(NamedTuple):
    """An instruction and the clip that follows it, if there is one. They are written on the same lines."""

    instruction: Instruction
    clip: Clip | None
    results: range


def equations(program: Program) -> list[Equation]:
    """One for each target whose model is a formula, a polynomial, a network, or the median of a network's starts."""
    wanted = [
        _Wanted(each.target.name, f"y = {each.target.name!r}", each.predictor.chain, {each.slots.predicted: "y"})
        for each in program.outputs
    ]
    for each in program.class_outputs:
        names = {slot: f"p{place}" for place, slot in enumerate(each.chances, 1)}
        meaning = f"{', '.join(names.values())} = the chances of {list(each.target.classes.labels)!r}"
        wanted.append(_Wanted(each.target.name, f"{each.target.name!r}: {meaning}", each.predictor.chain, names))
    return [_equation(program, each) for each in wanted if _is_legible(program, each)]


def _is_legible(program: Program, wanted: _Wanted) -> bool:
    if any(isinstance(step, Sum | Blend) for step in wanted.chain):
        return False
    return all(isinstance(each.step, Legible) for each in program.leading_to(wanted.results))


def _equation(program: Program, wanted: _Wanted) -> Equation:
    instructions = program.leading_to(wanted.results)
    coded = sorted({slot for each in instructions for slot in each.reads if slot < len(program.terms)})
    stages = _stages(instructions)
    names = {slot: f"x{slot + 1}" for slot in coded} | _names_of_results(stages, wanted.results)
    inputs = [f"{names[slot]} = {program.terms[slot]!r}" for slot in coded]
    formulas: list[str] = []
    weights: list[Weight] = []
    for stage in stages:
        step = stage.instruction.step
        sources = [names[slot] for slot in stage.instruction.reads]
        made = _formulas(stage.instruction, sources)
        if stage.clip:
            made = map(_clipped, made, stage.clip.low, stage.clip.high)
        if _is_written_in_place(stage):
            names.update(zip(stage.results, made, strict=True))
            continue
        sinks = [names[slot] for slot in stage.results]
        formulas += [f"{sink} = {formula}" for sink, formula in zip(sinks, made, strict=True)]
        if isinstance(step, Dense):
            weights += _weights(step, sources, sinks)
    whole = multiplied_out(instructions, {slot: names[slot] for slot in coded}) if len(wanted.results) == 1 else None
    plainly = ["Multiplied out, where nothing is clipped:", f"y = {whole}"] if whole else []
    return Equation(wanted.target, wanted.title, inputs, formulas, weights, plainly)


def _is_written_in_place(stage: _Stage) -> bool:
    """Products are spelled out where they are used, as the terms of a polynomial are. So are unscaled inputs."""
    step = stage.instruction.step
    return isinstance(step, Products) or (isinstance(step, Scale) and _changes_nothing(step) and not stage.clip)


def _changes_nothing(step: Scale) -> bool:
    """Apart from filling gaps."""
    return not (step.knee.any() or step.centre.any() or (step.spread != 1).any())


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


def _names_of_results(stages: list[_Stage], results: dict[int, str]) -> dict[int, str]:
    scaled, neurons = count(1), count(1)
    names = {}
    for stage in stages:
        step = stage.instruction.step
        for slot in () if _is_written_in_place(stage) else stage.results:
            if slot in results:
                names[slot] = results[slot]
            elif isinstance(step, Scale | Clip):
                names[slot] = f"z{next(scaled)}"
            else:
                names[slot] = f"h{next(neurons)}"
    return names


def _formulas(instruction: Instruction, sources: list[str]) -> Iterator[str]:
    match step := instruction.step:
        case Scale() if _changes_nothing(step):
            yield from sources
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
        case Arithmetic():
            yield from (spelled(each, sources, number=DIGITS) for each in step.results)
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
