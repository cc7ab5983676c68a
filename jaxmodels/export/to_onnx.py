"""An ONNX graph of standard operators, in double precision, with one input for each column."""

from pathlib import Path
from typing import assert_never

import numpy as np
import onnx
from onnx import helper, numpy_helper

from jaxmodels.errors import InputError
from jaxmodels.export.packed_trees import LEAF, PackedTrees
from jaxmodels.export.program import Instruction, Program, Ratio
from jaxmodels.export.source import about
from jaxmodels.model.inputs import Category, Input
from jaxmodels.model.steps import Dense, Exp, Kernel, Median, Products, Scale, Trees
from jaxmodels.names import loose

OPSET, IR_VERSION = 20, 9  # the first with RegexFullMatch
DOUBLE, TEXT, INDEX = onnx.TensorProto.DOUBLE, onnx.TensorProto.STRING, onnx.TensorProto.INT64
COLUMN_AXIS = [1]  # for the operators that take their axes as an operand

Constant = np.ndarray | list[int] | float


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
    names = [column.name for column in program.inputs]
    if clashes := sorted(results.keys() & names):
        raise InputError(f"ONNX cannot have both an input and a result called {clashes[0]!r}. Rename that column.")

    graph = _Graph(taken=[*names, *results])
    slots = graph("Concat", *(_code(graph, column) for column in program.inputs), axis=1)
    for instruction in program.instructions:
        read = graph("Gather", slots, instruction.reads, axis=1)
        written = _apply(graph, instruction, read)
        slots = graph("Concat", slots, written, axis=1)
    for name, slot in results.items():
        graph.nodes.append(helper.make_node("Gather", [slots, graph.constant(slot)], [name], axis=1))

    inputs = [_vector(column.name, TEXT if isinstance(column, Category) else DOUBLE) for column in program.inputs]
    outputs = [_vector(name, DOUBLE) for name in results]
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
    return slots


def _vector(name: str, element_type: int) -> onnx.ValueInfoProto:
    return helper.make_tensor_value_info(name, element_type, ["rows"])


def _code(graph: _Graph, column: Input) -> str:
    values = graph("Unsqueeze", column.name, COLUMN_AXIS)
    if not isinstance(column, Category):
        return values
    is_level = [graph("RegexFullMatch", values, pattern=_pattern(level)) for level in column.levels]
    matches = graph("Cast", graph("Concat", *is_level, axis=1), to=DOUBLE)
    coded = graph("Slice", matches, [-len(column.terms)], [len(column.levels)], COLUMN_AXIS)
    return graph("Div", coded, graph("ReduceSum", matches, COLUMN_AXIS))  # 0 / 0 makes an unknown label a gap


def _pattern(level: str) -> str:
    """The level as written or as folded, in any case and with any spacing."""
    space = r"[\s\p{Z}]*"

    def spaced(spelling: str) -> str:
        return "".join(rf"\x{{{ord(letter):x}}}{space}" for letter in spelling)

    spellings = dict.fromkeys(["".join(level.split()), loose(level)])
    either = "|".join(map(spaced, spellings))
    return f"(?i){space}'?{space}(?:{either})"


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
        case Ratio():
            predicted = graph("Gather", x, [0], axis=1)
            factor = graph("Gather", x, [1], axis=1)
            return graph("Concat", graph("Div", predicted, factor), graph("Mul", predicted, factor), axis=1)
        case _:
            assert_never(step)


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
            tanh = graph("Tanh", graph("Div", z, 2.0))
            return graph("Add", graph("Mul", tanh, 0.5), 0.5)
        case "relu":
            return graph("Max", z, 0.0)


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
    """(1 + r + r²/3) · exp(-r), where r² = 5 |x - point|² = 5 (|point|² - 2 x · point + |x|²)."""
    points = step.points.astype(float)
    point_terms = graph("Gemm", x, -2 * points, (points**2).sum(axis=1), transB=1)
    x_term = graph("ReduceSum", graph("Mul", x, x), COLUMN_AXIS)
    distance_squared = graph("Max", graph("Add", point_terms, x_term), 0.0)  # rounding can take it below 0
    r_squared = graph("Mul", distance_squared, 5.0)
    r = graph("Sqrt", r_squared)
    polynomial = graph("Add", graph("Add", r, 1.0), graph("Div", r_squared, 3.0))
    matern = graph("Mul", polynomial, graph("Exp", graph("Neg", r)))
    return graph("MatMul", matern, step.weights.astype(float)[:, None])


def _median(graph: _Graph, count: int, x: str) -> str:
    ordered = graph("TopK", x, [count])
    middle_two = graph("Gather", ordered, [(count - 1) // 2, count // 2], axis=1)  # the same one, of an odd number
    return graph("ReduceMean", middle_two, COLUMN_AXIS)
