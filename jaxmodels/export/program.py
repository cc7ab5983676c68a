"""A model lowered to a straight list of instructions, which is all that an exporter has to translate.

There is one row of numbered slots. The coded inputs fill the first; each instruction reads some and appends more.
Choosing columns, carrying inputs on, sums, blends and intervals all come down to which slots are read.

A new kind of step needs a case in `_lower_step`. If it is not made of the others, it also joins `Operation`, and then
needs a case in `source.arguments`, `to_excel` and `to_onnx`, and a function in each template.
"""

from dataclasses import dataclass, replace
from typing import Literal, NamedTuple, assert_never

import numpy as np

from jaxmodels.model.fitted import Interval, Model, Predictor, Target
from jaxmodels.model.inputs import Input
from jaxmodels.model.steps import Blend, Chain, Dense, Exp, Kernel, Median, Products, Scale, Step, Sum, Trees

HUGE = 1e300  # stands for infinity, which not every language can spell


@dataclass(frozen=True)
class Ratio:
    """From a prediction and a factor to the ends of an interval, as `Interval.around` does."""

    op: Literal["ratio"] = "ratio"

    def __call__(self, x: np.ndarray) -> np.ndarray:
        predicted, factor = x[:, :1], x[:, 1:]
        return np.asarray(predicted * factor ** [-1, 1])


Operation = Scale | Dense | Products | Trees | Kernel | Exp | Median | Ratio


@dataclass(frozen=True, eq=False)
class Instruction:
    """A step, applied to the slots that it reads. It writes only the columns that it makes.

    So a `Scale` takes all its columns, a `Dense` carries none, a `Kernel` has lengths of 1, and a `Median` reads its
    members' results.
    """

    step: Operation
    reads: list[int]
    writes: range

    def compute(self, values: np.ndarray) -> np.ndarray:
        """What it writes, given one value for each slot that it reads."""
        if isinstance(self.step, Median):
            return np.asarray(np.median(values, keepdims=True))
        return self.step(values[None])[0, -len(self.writes) :]


class ResultSlots(NamedTuple):
    predicted: int
    lo: int
    hi: int


class Output(NamedTuple):
    target: Target
    predictor: Predictor
    instructions: list[Instruction]  # those that make the prediction, without its interval
    slots: ResultSlots


class Program:
    def __init__(self, inputs: tuple[Input, ...]) -> None:
        self.inputs = inputs
        self.terms = [term for column in inputs for term in column.terms]
        self.size = len(self.terms)
        self.instructions: list[Instruction] = []
        self.outputs: list[Output] = []

    def add(self, step: Operation, reads: list[int], width: int) -> list[int]:
        """Append an instruction, and give the slots that it writes."""
        writes = range(self.size, self.size + width)
        self.instructions.append(Instruction(step, reads, writes))
        self.size += width
        return list(writes)


def lower(model: Model, single: bool) -> Program:
    program = Program(model.inputs)
    coded = list(range(program.size))
    for target in model.targets:
        predictor = target.predictor(single)
        first = len(program.instructions)
        predicted = _lower_chain(program, predictor.chain, coded)[0]
        instructions = program.instructions[first:]
        lo, hi = _lower_interval(program, predictor.interval, predicted, coded)
        program.outputs.append(Output(target, predictor, instructions, ResultSlots(predicted, lo, hi)))
    return program


def _lower_chain(program: Program, chain: Chain, slots: list[int]) -> list[int]:
    for step in chain:
        slots = _lower_step(program, step, slots)
    return slots


def _lower_step(program: Program, step: Step, slots: list[int]) -> list[int]:
    """From the slots that hold a step's input to those that hold its output."""
    match step:
        case Scale():
            chosen = [slots[column] for column in step.columns]
            plain = replace(step, columns=np.arange(len(chosen)), spread=np.minimum(step.spread, HUGE))
            return program.add(plain, chosen, width=len(chosen))
        case Dense():
            made = program.add(replace(step, carry=False), slots, width=len(step.bias))
            return slots + made if step.carry else made
        case Products():
            if not len(step.left):
                return slots
            return slots + program.add(step, slots, width=len(step.left))
        case Trees():
            return program.add(step, slots, width=1)
        case Kernel():
            zeros = np.zeros(len(slots))
            dividing = Scale(np.arange(len(slots)), fill=zeros, knee=zeros, centre=zeros, spread=zeros + step.lengths)
            divided = _lower_step(program, dividing, slots)
            return program.add(replace(step, lengths=np.ones(len(slots))), divided, width=1)
        case Exp():
            return program.add(Exp(min(step.ceiling, HUGE)), slots, width=len(slots))
        case Sum():
            adding = Dense(np.ones((1, len(step.members))), bias=np.zeros(1))
            return program.add(adding, _lower_members(program, step, slots), width=1)
        case Blend():
            weighing = Dense(step.weights[None], bias=np.zeros(1))
            return program.add(weighing, _lower_members(program, step, slots), width=1)
        case Median():
            return program.add(step, _lower_members(program, step, slots), width=1)
        case _:
            assert_never(step)


def _lower_members(program: Program, step: Sum | Blend | Median, slots: list[int]) -> list[int]:
    return [_lower_chain(program, member, slots)[0] for member in step.members]


def _lower_interval(program: Program, interval: Interval, predicted: int, coded: list[int]) -> list[int]:
    if interval.ratio:
        factor = _lower_chain(program, interval.ratio, coded)[0]
        return program.add(Ratio(), [predicted, factor], width=2)
    ends = _lower_chain(program, _ramp(interval), [predicted])
    if interval.floor is None:
        return ends
    return _lower_chain(program, _floor(interval.floor), ends)


def _ramp(interval: Interval) -> Chain:
    """From a prediction to its interval's ends. A ramp between two knots is the difference of two rectifiers."""
    start, end = interval.knots
    first, last = interval.half_widths
    slope = (last - first) / (end - start) if end > start else 0.0
    past_knots = Dense(np.ones((2, 1)), bias=-np.array([start, end], float), transfer="relu", carry=True)
    ends = Dense(np.array([[1, -slope, slope], [1, slope, -slope]]), bias=np.array([-first, first], float))
    return past_knots, ends


def _floor(floor: float) -> Chain:
    """From (lo, hi) to (lo + relu(floor - lo), hi)."""
    shortfall = Dense(np.array([[-1.0, 0]]), bias=np.array([floor], float), transfer="relu", carry=True)
    raised = Dense(np.array([[1.0, 0, 1], [0, 1, 0]]), bias=np.zeros(2))
    return shortfall, raised
