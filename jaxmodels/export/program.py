"""A model lowered to a straight list of instructions, which is all that an exporter has to translate.

There is one row of numbered slots. The coded inputs fill the first. Next comes one for each category, which is 1 if its
label is neither blank nor among the levels. Each instruction then reads some slots and appends more.
Choosing columns, carrying inputs on, joins, sums and blends all come down to which slots are read.

A new kind of step needs a case in `_lower_step`. If it is not made of the others, it also joins `Operation`, and then
needs a case in `source.arguments`, `to_excel` and `to_onnx`, and a function in each template.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import NamedTuple, assert_never

import numpy as np

from jaxmodels.model.chances import likeliest
from jaxmodels.model.fitted import Classifier, ClassTarget, Model, Predictor, Target
from jaxmodels.model.inputs import Category
from jaxmodels.model.steps import (
    Above,
    Arithmetic,
    Beyond,
    Blend,
    Chain,
    Clip,
    Dense,
    Exp,
    Join,
    Kernel,
    Median,
    Nearest,
    Nesting,
    OneInOneOut,
    Piecewise,
    Products,
    Scale,
    Smoothness,
    Step,
    Sum,
    Trees,
    linear,
)
from jaxmodels.store.codec import fingerprint

HUGE = 1e300  # stands for infinity, which not every language can spell
MATERN_HALVES: dict[Smoothness, int] = {"5/2": 5, "3/2": 3}  # a kernel's r is √halves · distance

Operation = OneInOneOut | Dense | Products | Trees | Kernel | Nearest | Arithmetic | Median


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
    spread: int


class Output(NamedTuple):
    target: Target
    predictor: Predictor
    slots: ResultSlots


class ClassOutput(NamedTuple):
    target: ClassTarget
    predictor: Classifier
    chances: list[int]  # the slot of each class's probability
    likeliest: int  # that of the likeliest class's place


class Program:
    flag: int  # the slot that is 1 for a row that is `extrapolating`, and otherwise 0

    def __init__(self, model: Model) -> None:
        self.inputs = model.inputs
        self.domains = [target.domain for target in model.targets]
        self.terms = [term for column in self.inputs for term in column.terms]
        self.categories = [column for column in self.inputs if isinstance(column, Category)]
        self.size = len(self.terms) + len(self.categories)
        self.coded = list(range(len(self.terms)))
        self.unknown_labels = list(range(len(self.terms), self.size))
        self.instructions: list[Instruction] = []
        self.outputs: list[Output] = []
        self.class_outputs: list[ClassOutput] = []
        self._written: dict[str, range] = {}

    def add(self, step: Operation, reads: list[int], width: int) -> list[int]:
        """The slots that hold this step's results.

        Work is never repeated, so targets with the same domain share it, and members with the same scaling share that.
        """
        work = fingerprint((step, reads))
        if work not in self._written:
            self._written[work] = writes = range(self.size, self.size + width)
            self.instructions.append(Instruction(step, reads, writes))
            self.size += width
        return list(self._written[work])

    def leading_to(self, slots: Iterable[int]) -> list[Instruction]:
        """The instructions that some slots depend on, in order."""
        wanted = set(slots)
        needed = []
        for instruction in reversed(self.instructions):
            if not wanted.isdisjoint(instruction.writes):
                wanted.update(instruction.reads)
                needed.append(instruction)
        return needed[::-1]


def lower(model: Model, single: bool) -> Program:
    program = Program(model)
    for target in model.targets:
        if isinstance(target, ClassTarget):
            classifier = target.predictor(single)
            chances = _lower_chain(program, classifier.chain, program.coded)
            (place,) = _lower_chain(program, likeliest(len(chances)), chances)
            program.class_outputs.append(ClassOutput(target, classifier, chances, place))
        else:
            predictor = target.predictor(single)
            program.outputs.append(Output(target, predictor, _lower_predictor(program, predictor)))
    program.flag = _lower_flag(program)
    return program


def _lower_predictor(program: Program, predictor: Predictor) -> ResultSlots:
    """As `Predictor.around` works them out."""
    (predicted,) = _lower_chain(program, predictor.chain, program.coded)
    (total,) = _lower_chain(program, predictor.spread.total, [predicted, *program.coded])
    lo, hi = _lower_chain(program, predictor.spread.to_ends, [predicted, total])
    spread = total
    if predictor.spread.logarithmic:
        (spread,) = program.add(Products(np.array([0]), np.array([1])), [predicted, total], width=1)
    return ResultSlots(predicted, lo, hi, spread)


def _lower_flag(program: Program) -> int:
    outside = {_lower_chain(program, domain.flag, program.coded)[0] for domain in program.domains}
    doubts = [*program.unknown_labels, *sorted(outside)]
    any_of = linear(*np.ones(len(doubts))), Above(0)
    return _lower_chain(program, any_of, doubts)[0]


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
        case Trees() | Nearest():
            return program.add(step, slots, width=1)
        case Kernel():
            zeros = np.zeros(len(slots))
            dividing = Scale(np.arange(len(slots)), fill=zeros, knee=zeros, centre=zeros, spread=zeros + step.lengths)
            divided = _lower_step(program, dividing, slots)
            return program.add(replace(step, lengths=np.ones(len(slots))), divided, width=1)
        case Exp():
            return program.add(Exp(min(step.ceiling, HUGE)), slots, width=len(slots))
        case Clip():
            return program.add(Clip(_finite(step.low), _finite(step.high)), slots, width=len(slots))
        case Beyond():
            limits = step.low, step.high, step.hole_low, step.hole_high, step.gap
            low, high, hole_low, hole_high, gap = map(_finite, limits)
            return program.add(Beyond(low, high, hole_low, hole_high, gap), slots, width=len(slots))
        case Above():
            return program.add(Above(float(np.clip(step.limit, -HUGE, HUGE))), slots, width=len(slots))
        case Piecewise():
            return program.add(step, slots, width=len(slots))
        case Arithmetic():
            return program.add(step, slots, width=len(step.results))
        case Join():
            return _lower_members(program, step, slots)
        case Sum():
            adding = Dense(np.ones((1, len(step.members))), bias=np.zeros(1))
            return program.add(adding, _lower_members(program, step, slots), width=1)
        case Blend():
            answers = _lower_members(program, step, slots)
            width = len(answers) // len(step.members)
            return program.add(Dense(np.kron(step.weights, np.eye(width)), bias=np.zeros(width)), answers, width)
        case Median():
            return program.add(step, _lower_members(program, step, slots), width=1)
        case _:
            assert_never(step)


def _lower_members(program: Program, step: Nesting, slots: list[int]) -> list[int]:
    return [slot for member in step.members for slot in _lower_chain(program, member, slots)]


def _finite(limits: np.ndarray) -> np.ndarray:
    return np.asarray(np.clip(limits, -HUGE, HUGE), float)
