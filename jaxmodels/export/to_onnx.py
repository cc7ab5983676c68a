"""An ONNX graph of standard operators, in double precision, with one input for each column."""

from pathlib import Path
from typing import NamedTuple, assert_never

import numpy as np
import onnx
from onnx import helper, numpy_helper

from jaxmodels.errors import InputError
from jaxmodels.export.packed_trees import LEAF, PackedTrees
from jaxmodels.export.program import MATERN_HALVES, Instruction, Program
from jaxmodels.export.source import about
from jaxmodels.model.classes import chance_name
from jaxmodels.model.expressions import Function, walk
from jaxmodels.model.inputs import Category
from jaxmodels.model.steps import (
    Above,
    Arithmetic,
    Beyond,
    Clip,
    Dense,
    Exp,
    Kernel,
    Median,
    Nearest,
    Piecewise,
    Products,
    Scale,
    Trees,
)
from jaxmodels.names import loose

OPSET, IR_VERSION = 20, 9  # the first with RegexFullMatch
DOUBLE, TEXT, INDEX = onnx.TensorProto.DOUBLE, onnx.TensorProto.STRING, onnx.TensorProto.INT64
BOOL, SINGLE = onnx.TensorProto.BOOL, onnx.TensorProto.FLOAT
COLUMN_AXIS, SEGMENT_AXIS = [1], [2]  # for the operators that take their axes as an operand
FLAG = "extrapolating"
ANY_SPACES = r"[\s\p{Z}]*"

OPERATORS: dict[Function, str] = {
    "subtract": "Sub",
    "multiply": "Mul",
    "divide": "Div",
    "negative": "Neg",
    "minimum": "Min",
    "maximum": "Max",
}  # the others have the same names
ONLY_IN_SINGLE_PRECISION = ("atan", "erf")  # in onnxruntime

Constant = np.ndarray | list[int] | float


class _Labels(NamedTuple):
    """The names of the matrices that are made of a category."""

    coded: str
    is_unknown: str


class _Graph:
    """Call it with an operator and its operands, each a name or a constant, to get the name of the result."""

    def __init__(self, taken: list[str]) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[onnx.TensorProto] = []
        self.prefix = "_"  # of our own names, which must differ from the user's
        while any(name.startswith(self.prefix) for name in taken):
            self.prefix += "_"

    def __call__(self, op: str, *operands: str | Constant, **attributes: int | str) -> str:
        names = [each if isinstance(each, str) else self.constant(each) for each in operands]
        count = 2 if op == "TopK" else 1  # it also gives indices, which must be named
        results = [f"{self.prefix}{len(self.nodes)}.{place}" for place in range(count)]
        node = helper.make_node(op, names, results)
        node.attribute.extend(helper.make_attribute(name, value) for name, value in sorted(attributes.items()))
        self.nodes.append(node)
        return results[0]

    def constant(self, values: Constant) -> str:
        name = f"{self.prefix}c{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(np.asarray(values), name))
        return name


def translate(program: Program, out: Path) -> bytes:
    results = _result_slots(program)
    labelled = {f"{output.target.name}_pred": output for output in program.class_outputs}
    names = [column.name for column in program.inputs]
    if clashes := sorted({*results, *labelled, FLAG}.intersection(names)):
        raise InputError(f"ONNX cannot have both an input and a result called {clashes[0]!r}. Rename that column.")

    graph = _Graph(taken=[*names, *results, *labelled])
    slots = _first_slots(graph, program)
    for instruction in program.instructions:
        read = graph("Gather", slots, instruction.reads, axis=1)
        written = _apply(graph, instruction, read)
        slots = graph("Concat", slots, written, axis=1)
    for name, slot in results.items():
        graph.nodes.append(helper.make_node("Gather", [slots, graph.constant(slot)], [name], axis=1))
    for name, output in labelled.items():
        place = graph("Cast", graph("Gather", slots, output.likeliest, axis=1), to=INDEX)
        labels = graph.constant(np.array(output.target.classes.labels, object))
        graph.nodes.append(helper.make_node("Gather", [labels, place], [name]))
    flag = graph("Gather", slots, program.flag, axis=1)
    graph.nodes.append(helper.make_node("Cast", [flag], [FLAG], to=BOOL))

    inputs = [_vector(column.name, TEXT if isinstance(column, Category) else DOUBLE) for column in program.inputs]
    outputs = [*(_vector(name, TEXT) for name in labelled), *(_vector(name, DOUBLE) for name in results)]
    outputs.insert(len(outputs) - len(program.outputs), _vector(FLAG, BOOL))  # before the spreads, as in `predict`
    model = helper.make_model(
        helper.make_graph(graph.nodes, out.stem, inputs, outputs, graph.constants),
        opset_imports=[helper.make_opsetid("", OPSET)],
        ir_version=IR_VERSION,
        producer_name="jaxmodels",
        doc_string="\n".join(about(program)),
    )
    return bytes(model.SerializeToString())


def _result_slots(program: Program) -> dict[str, int]:
    """By the name that `predict` gives each result."""
    slots = {}
    for output in program.outputs:
        slots[f"{output.target.name}_pred"] = output.slots.predicted
        slots[f"{output.target.name}_lo"] = output.slots.lo
        slots[f"{output.target.name}_hi"] = output.slots.hi
    for each in program.class_outputs:
        names = (chance_name(each.target.name, label) for label in each.target.classes.labels)
        slots |= dict(zip(names, each.chances, strict=True))
    for output in program.outputs:
        slots[f"{output.target.name}_spread"] = output.slots.spread
    return slots


def _vector(name: str, element_type: int) -> onnx.ValueInfoProto:
    return helper.make_tensor_value_info(name, element_type, ["rows"])


def _first_slots(graph: _Graph, program: Program) -> str:
    coded, unknown = [], []
    for column in program.inputs:
        values = graph("Unsqueeze", column.name, COLUMN_AXIS)
        if isinstance(column, Category):
            labels = _code(graph, column, values)
            coded.append(labels.coded)
            unknown.append(labels.is_unknown)
        else:
            coded.append(values)
    return graph("Concat", *coded, *unknown, axis=1)


def _code(graph: _Graph, column: Category, values: str) -> _Labels:
    is_level = [graph("RegexFullMatch", values, pattern=_pattern(level)) for level in column.levels]
    matches = graph("Cast", graph("Concat", *is_level, axis=1), to=DOUBLE)
    coded = graph("Slice", matches, [-len(column.terms)], [len(column.levels)], COLUMN_AXIS)
    match_count = graph("ReduceSum", matches, COLUMN_AXIS)
    is_blank = graph("RegexFullMatch", values, pattern=ANY_SPACES)
    is_known = graph("Or", graph("Greater", match_count, 0.0), is_blank)
    return _Labels(
        coded=graph("Div", coded, match_count),  # 0 / 0 makes an unknown label a gap
        is_unknown=graph("Cast", graph("Not", is_known), to=DOUBLE),
    )


def _pattern(level: str) -> str:
    """The level as written or as folded, in any case and with any spacing."""

    def spaced(spelling: str) -> str:
        return "".join(rf"\x{{{ord(letter):x}}}{ANY_SPACES}" for letter in spelling)

    spellings = dict.fromkeys(["".join(level.split()), loose(level)])
    either = "|".join(map(spaced, spellings))
    return f"(?i){ANY_SPACES}'?{ANY_SPACES}(?:{either})"


def _apply(graph: _Graph, instruction: Instruction, x: str) -> str:
    match step := instruction.step:
        case Scale():
            return _scale(graph, step, x)
        case Dense():
            return _dense(graph, step, x)
        case Products():
            left = graph("Gather", x, step.left.astype(int), axis=1)
            right = graph("Gather", x, step.right.astype(int), axis=1)
            return graph("Mul", left, right)
        case Trees():
            return _trees(graph, PackedTrees.of(step), x)
        case Kernel():
            return _kernel(graph, step, x)
        case Exp():
            return graph("Exp", graph("Min", x, np.array([step.ceiling], float)))
        case Median():
            return _median(graph, len(instruction.reads), x)
        case Nearest():
            return _nearest(graph, step, x)
        case Piecewise():
            return _piecewise(graph, step, x)
        case Clip():
            return graph("Min", graph("Max", x, step.low), step.high)
        case Beyond():
            return _beyond(graph, step, x)
        case Above():
            return graph("Cast", graph("Greater", x, step.limit), to=DOUBLE)
        case Arithmetic():
            return _arithmetic(graph, step, len(instruction.reads), x)
        case _:
            assert_never(step)


def _arithmetic(graph: _Graph, step: Arithmetic, count: int, x: str) -> str:
    def apply(function: Function, operands: list[str]) -> str:
        operator = OPERATORS.get(function, function.capitalize())
        if function in ONLY_IN_SINGLE_PRECISION:
            return graph("Cast", graph(operator, graph("Cast", *operands, to=SINGLE)), to=DOUBLE)
        return graph(operator, *operands)

    columns = [graph("Gather", x, [place], axis=1) for place in range(count)]
    return graph("Concat", *(walk(each, columns, graph.constant, apply) for each in step.results), axis=1)


def _scale(graph: _Graph, step: Scale, x: str) -> str:
    x = graph("Where", graph("IsNaN", x), step.fill.astype(float), x)
    skewed = step.knee > 0
    if skewed.any():  # onnxruntime has no Asinh for doubles
        size = graph("Abs", graph("Div", x, np.where(skewed, step.knee.astype(float), 1)))
        root = graph("Sqrt", graph("Add", graph("Mul", size, size), 1.0))
        asinh = graph("Log", graph("Add", size, root))
        x = graph("Where", skewed, graph("Mul", graph("Sign", x), asinh), x)
    centred = graph("Sub", x, step.centre.astype(float))
    return graph("Div", centred, step.spread.astype(float))


def _dense(graph: _Graph, step: Dense, x: str) -> str:
    z = graph("Gemm", x, step.weights.astype(float), step.bias.astype(float), transB=1)
    match step.transfer:
        case "linear":
            return z
        case "tanh":
            return graph("Tanh", z)
        case "sigmoid":
            return _sigmoid(graph, z)
        case "relu":
            return graph("Max", z, 0.0)
        case "silu":
            return graph("Mul", z, _sigmoid(graph, z))


def _sigmoid(graph: _Graph, z: str) -> str:
    tanh = graph("Tanh", graph("Div", z, 2.0))
    return graph("Add", graph("Mul", tanh, 0.5), 0.5)


def _trees(graph: _Graph, trees: PackedTrees, x: str) -> str:
    """Every tree goes down one level at a time; a leaf is its own child, behind a threshold that nothing exceeds."""
    is_leaf = trees.feature == LEAF
    features = graph.constant(np.where(is_leaf, 0, trees.feature))
    thresholds = graph.constant(np.where(is_leaf, np.inf, trees.number))
    children = graph.constant(np.where(is_leaf, np.arange(len(is_leaf)), trees.child))
    rows_by_trees = graph("Concat", graph("Shape", x, end=1), [len(trees.roots)], axis=0)
    nodes = graph("Expand", trees.roots, rows_by_trees)
    for _ in range(trees.depth):
        values = graph("GatherElements", x, graph("Gather", features, nodes), axis=1)
        goes_right = graph("Greater", values, graph("Gather", thresholds, nodes))
        offset = graph("Cast", goes_right, to=INDEX)
        nodes = graph("Add", graph("Gather", children, nodes), offset)
    return graph("ReduceSum", graph("Gather", trees.number, nodes), COLUMN_AXIS)


def _kernel(graph: _Graph, step: Kernel, x: str) -> str:
    """As `steps.matern`, with |x - point|² = |point|² - 2 x · point + |x|²."""
    points = step.points.astype(float)
    point_terms = graph("Gemm", x, -2 * points, (points**2).sum(axis=1), transB=1)
    x_term = graph("ReduceSum", graph("Mul", x, x), COLUMN_AXIS)
    distance_squared = graph("Max", graph("Add", point_terms, x_term), 0.0)  # rounding can take it below 0
    r_squared = graph("Mul", distance_squared, float(MATERN_HALVES[step.smoothness]))
    r = graph("Sqrt", r_squared)
    polynomial = graph("Add", r, 1.0)
    if step.smoothness == "5/2":
        polynomial = graph("Add", polynomial, graph("Div", r_squared, 3.0))
    matern = graph("Mul", polynomial, graph("Exp", graph("Neg", r)))
    return graph("MatMul", matern, step.weights.astype(float)[:, None])


def _nearest(graph: _Graph, step: Nearest, x: str) -> str:
    """One product finds the point. Its distance is then taken directly, since that product loses digits near 0."""
    points = graph.constant(step.points.astype(float))
    half_squares = (step.points**2).sum(axis=1) / 2
    farness = graph("Gemm", graph("Neg", x), points, half_squares.astype(float), transB=1)
    nearest = graph("Gather", points, graph("ArgMin", farness, axis=1, keepdims=0))
    offset = graph("Sub", x, nearest)
    return graph("Sqrt", graph("ReduceSum", graph("Mul", offset, offset), COLUMN_AXIS))


def _piecewise(graph: _Graph, step: Piecewise, x: str) -> str:
    """The first value, plus each segment's rise times the share of it that x has passed."""
    knots, values = step.knots.astype(float), step.values.astype(float)
    past_start = graph("Sub", graph("Unsqueeze", x, SEGMENT_AXIS), knots[:, :-1])
    along = graph("Div", past_start, np.diff(knots))
    share = graph("Min", graph("Max", along, 0.0), 1.0)
    risen = graph("ReduceSum", graph("Mul", share, np.diff(values)), SEGMENT_AXIS, keepdims=0)
    return graph("Add", risen, values[:, 0])


def _beyond(graph: _Graph, step: Beyond, x: str) -> str:
    outside = graph("Max", graph("Sub", step.low, x), graph("Sub", x, step.high))
    in_hole = graph("Min", graph("Sub", x, step.hole_low), graph("Sub", step.hole_high, x))
    distance = graph("Max", graph("Max", outside, in_hole), 0.0)
    return graph("Where", graph("IsNaN", x), step.gap, distance)


def _median(graph: _Graph, count: int, x: str) -> str:
    ordered = graph("TopK", x, [count])
    middle_two = graph("Gather", ordered, [(count - 1) // 2, count // 2], axis=1)  # the same one, of an odd number
    return graph("ReduceMean", middle_two, COLUMN_AXIS)
