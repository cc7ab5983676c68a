"""A model lowered to a straight list of instructions, which is all that an exporter has to translate.

There is one row of numbered slots. The coded inputs fill the first; each instruction reads some and appends more.
Choosing columns, carrying inputs on, blends and intervals all come down to which slots are read.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple, assert_never

import numpy as np

from jaxmodels.model.fitted import Interval, Model, Predictor, Target
from jaxmodels.model.inputs import Input
from jaxmodels.model.steps import Blend, Chain, Dense, Exp, Kernel, Median, Products, Scale, Sum, Trees

Op = Literal["scale", "dense", "products", "trees", "kernel", "exponential", "middle", "ratio"]
Compute = Callable[[np.ndarray], np.ndarray]
HUGE = 1e300  # stands for infinity, which not every language can spell


@dataclass(frozen=True, eq=False)
class Instruction:
    op: Op
    reads: list[int]
    writes: range
    arrays: dict[str, np.ndarray]  # in the order that the templates' functions take them
    compute: Compute  # the same in NumPy; the results are its last columns
    transfer: str = ""


class Output(NamedTuple):
    target: Target
    predictor: Predictor
    instructions: list[Instruction]  # those that make the prediction, without its interval
    slots: list[int]  # the prediction and the ends of its interval


class Program:
    def __init__(self, inputs: tuple[Input, ...]) -> None:
        self.inputs = inputs
        self.terms = [term for column in inputs for term in column.terms]
        self.size = len(self.terms)
        self.instructions: list[Instruction] = []
        self.outputs: list[Output] = []

    def add(
        self, op: Op, reads: list[int], width: int, compute: Compute, transfer: str = "", **arrays: np.ndarray
    ) -> list[int]:
        writes = range(self.size, self.size + width)
        self.instructions.append(Instruction(op, reads, writes, arrays, compute, transfer))
        self.size += width
        return list(writes)


def lower(model: Model, single: bool) -> Program:
    program = Program(model.inputs)
    coded = list(range(program.size))
    for target in model.targets:
        predictor, first = target.predictor(single), len(program.instructions)
        predicted = _chain(program, predictor.chain, coded)[:1]
        own = program.instructions[first:]
        ends = _interval(program, predictor.interval, predicted, coded)
        program.outputs.append(Output(target, predictor, own, predicted + ends))
    return program


def _chain(program: Program, chain: Chain, x: list[int]) -> list[int]:
    for step in chain:
        match step:
            case Scale():
                x = _scale(program, [x[i] for i in step.columns], step.fill, step.knee, step.centre, step.spread)
            case Dense():
                made = program.add(
                    "dense", x, len(step.bias), step, step.transfer, weights=step.weights, bias=step.bias
                )
                x = x + made if step.carry else made
            case Products() if len(step.left):
                left, right = step.left.astype(int), step.right.astype(int)
                x = x + program.add("products", x, len(left), step, left=left, right=right)
            case Products():
                pass
            case Trees():
                x = program.add("trees", x, 1, step, "", **_pack(step))
            case Kernel():
                zeros = np.zeros(len(x))
                x, plain = (
                    _scale(program, x, zeros, zeros, zeros, zeros + step.lengths),
                    replace(step, lengths=zeros + 1),
                )
                x = program.add("kernel", x, 1, plain, points=step.points, weights=step.weights)
            case Exp():
                x = program.add("exponential", x, len(x), step, ceiling=np.array([min(step.ceiling, HUGE)]))
            case Sum():
                adding = Dense(np.ones((1, len(step.members))), np.zeros(1))
                x = _chain(program, (adding,), _members(program, step, x))
            case Blend():
                x = _chain(program, (Dense(step.weights[None], np.zeros(1)),), _members(program, step, x))
            case Median():
                x = program.add("middle", _members(program, step, x), 1, lambda v: np.median(v, axis=1, keepdims=True))
            case _:
                assert_never(step)
    return x


def _members(program: Program, step: Sum | Blend | Median, x: list[int]) -> list[int]:
    return [_chain(program, member, x)[0] for member in step.members]


def _scale(
    program: Program, x: list[int], fill: np.ndarray, knee: np.ndarray, centre: np.ndarray, spread: np.ndarray
) -> list[int]:
    step = Scale(np.arange(len(x)), fill, knee, centre, np.minimum(spread, HUGE))
    return program.add("scale", x, len(x), step, fill=fill, knee=knee, centre=centre, spread=step.spread)


def _interval(program: Program, interval: Interval, predicted: list[int], coded: list[int]) -> list[int]:
    if interval.ratio:
        reads = predicted + _chain(program, interval.ratio, coded)[:1]
        return program.add("ratio", reads, 2, lambda v: v[:, :1] * v[:, 1:] ** [-1, 1])
    # A ramp between two knots is the difference of two rectifiers, and a floor is one more.
    (start, end), (first, last) = interval.knots, interval.half_widths
    slope = (last - first) / (end - start) if end > start else 0.0
    chain: Chain = (
        Dense(np.ones((2, 1)), -np.array([start, end], float), "relu", carry=True),
        Dense(np.array([[1, -slope, slope], [1, slope, -slope]]), np.array([-first, first], float)),
    )
    if interval.floor is not None:
        chain += (
            Dense(np.array([[-1.0, 0]]), np.array([interval.floor], float), "relu", carry=True),
            Dense(np.array([[1.0, 0, 1], [0, 1, 0]]), np.zeros(2)),
        )
    return _chain(program, chain, predicted)


def _pack(trees: Trees) -> dict[str, np.ndarray]:
    """Nodes level by level, so that the roots come first, siblings are neighbours and three columns hold it all.

    A split goes to `child`, or to `child` + 1 if x[feature] > `number`. A leaf has feature -1; `number` is its value.
    """
    levels = [trees.roots]
    while len(splits := levels[-1][trees.left[levels[-1]] != levels[-1]]):
        levels.append(np.column_stack([trees.left[splits], trees.right[splits]]).ravel())
    order = np.concatenate(levels)
    is_split = trees.left[order] != order
    return {
        "roots": np.arange(len(trees.roots)),
        "feature": np.where(is_split, trees.feature[order].astype(int), -1),
        "number": np.where(is_split, trees.threshold[order], trees.value[order]).astype(float),
        "child": np.where(is_split, len(trees.roots) + 2 * (is_split.cumsum() - 1), 0),
    }


def descend(trees: Instruction, x: np.ndarray | None = None) -> Iterator[np.ndarray]:
    """For each depth, the node that row `x` is at in each tree. Any row takes as many turns as the deepest leaf."""
    nodes, feature, number, child = trees.arrays.values()
    x, level = np.zeros(len(trees.reads)) if x is None else x, nodes
    yield nodes
    while len(level := child[level[feature[level] >= 0]]):
        level = np.concatenate([level, level + 1])
        nodes = np.where(feature[nodes] < 0, nodes, child[nodes] + (x[feature[nodes]] > number[nodes]))
        yield nodes
