"""An ONNX graph of standard operators, in double precision, with one input for each column."""

from pathlib import Path
from typing import Any, assert_never

import numpy as np
import onnx
from onnx import helper, numpy_helper

from jaxmodels.errors import InputError
from jaxmodels.export.program import Instruction, Program, descend
from jaxmodels.export.source import about
from jaxmodels.model.inputs import Category, Input
from jaxmodels.names import loose

OPSET, IR_VERSION = 20, 9  # the first with RegexFullMatch
DOUBLE, TEXT, INDEX = onnx.TensorProto.DOUBLE, onnx.TensorProto.STRING, onnx.TensorProto.INT64


class _Graph:
    """Call it with an operator and its operands, each a name or a constant, to get the name of the result."""

    def __init__(self, taken: list[str]) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[onnx.TensorProto] = []
        self.prefix = "_"
        while any(name.startswith(self.prefix) for name in taken):
            self.prefix += "_"

    def __call__(self, op: str, *operands: Any, **attributes: Any) -> str:
        names = [each if isinstance(each, str) else self.constant(each) for each in operands]
        results = [f"{self.prefix}{len(self.nodes)}.{i}" for i in range(2 if op == "TopK" else 1)]
        self.nodes.append(helper.make_node(op, names, results, **attributes))
        return results[0]

    def constant(self, values: Any) -> str:
        self.constants.append(numpy_helper.from_array(np.asarray(values), f"{self.prefix}c{len(self.constants)}"))
        return self.constants[-1].name


def translate(program: Program, out: Path) -> bytes:
    results = {
        f"{output.target.name}_{part}": slot
        for output in program.outputs
        for part, slot in zip(("pred", "lo", "hi"), output.slots, strict=True)
    }
    names = [column.name for column in program.inputs]
    if clashes := sorted(results.keys() & names):
        raise InputError(f"ONNX cannot have both an input and a result called {clashes[0]!r}. Rename that column.")
    g = _Graph([*names, *results])
    slots = g("Concat", *(_code(g, column) for column in program.inputs), axis=1)
    for each in program.instructions:
        slots = g("Concat", slots, _step(g, each, g("Gather", slots, each.reads, axis=1)), axis=1)
    for name, slot in results.items():
        g.nodes.append(helper.make_node("Gather", [slots, g.constant(slot)], [name], axis=1))
    inputs = [
        helper.make_tensor_value_info(column.name, TEXT if isinstance(column, Category) else DOUBLE, ["rows"])
        for column in program.inputs
    ]
    outputs = [helper.make_tensor_value_info(name, DOUBLE, ["rows"]) for name in results]
    model = helper.make_model(
        helper.make_graph(g.nodes, out.stem, inputs, outputs, g.constants),
        opset_imports=[helper.make_opsetid("", OPSET)],
        ir_version=IR_VERSION,
        producer_name="jaxmodels",
        doc_string="\n".join(about(program)),
    )
    return bytes(model.SerializeToString())


def _code(g: _Graph, column: Input) -> str:
    values = g("Unsqueeze", column.name, [1])
    if not isinstance(column, Category):
        return values
    found = g("Concat", *(g("RegexFullMatch", values, pattern=_pattern(level)) for level in column.levels), axis=1)
    matches = g("Cast", found, to=DOUBLE)
    coded = g("Slice", matches, [-len(column.terms)], [len(column.levels)], [1])
    return g("Div", coded, g("ReduceSum", matches, [1]))  # 0 / 0 makes an unknown label a gap


def _pattern(level: str) -> str:
    """The level as written or as folded, in any case and with any spacing."""
    space = r"[\s\p{Z}]*"
    spellings = dict.fromkeys(["".join(level.split()), loose(level)])
    either = "|".join("".join(rf"\x{{{ord(letter):x}}}{space}" for letter in each) for each in spellings)
    return f"(?i){space}'?{space}(?:{either})"


def _step(g: _Graph, each: Instruction, x: str) -> str:
    arrays = each.arrays
    match each.op:
        case "scale":
            fill, knee, centre, spread = (array.astype(float) for array in arrays.values())
            x = g("Where", g("IsNaN", x), fill, x)
            if (skewed := knee > 0).any():  # onnxruntime has no Asinh for doubles
                size = g("Abs", g("Div", x, np.where(skewed, knee, 1)))
                asinh = g("Log", g("Add", size, g("Sqrt", g("Add", g("Mul", size, size), 1.0))))
                x = g("Where", skewed, g("Mul", g("Sign", x), asinh), x)
            return g("Div", g("Sub", x, centre), spread)
        case "dense":
            z = g("Gemm", x, arrays["weights"].astype(float), arrays["bias"].astype(float), transB=1)
            if each.transfer == "sigmoid":
                return g("Add", g("Mul", g("Tanh", g("Div", z, 2.0)), 0.5), 0.5)
            return g("Max", z, 0.0) if each.transfer == "relu" else g("Tanh", z) if each.transfer == "tanh" else z
        case "products":
            return g("Mul", g("Gather", x, arrays["left"], axis=1), g("Gather", x, arrays["right"], axis=1))
        case "trees":
            return _trees(g, each, x)
        case "kernel":
            points = arrays["points"].astype(float)
            cross = g("Gemm", x, -2 * points, (points**2).sum(axis=1), transB=1)
            squared = g("Mul", g("Max", g("Add", cross, g("ReduceSum", g("Mul", x, x), [1])), 0.0), 5.0)
            r = g("Sqrt", squared)
            matern = g("Mul", g("Add", g("Add", r, 1.0), g("Div", squared, 3.0)), g("Exp", g("Neg", r)))
            return g("MatMul", matern, arrays["weights"].astype(float)[:, None])
        case "exponential":
            return g("Exp", g("Min", x, arrays["ceiling"].astype(float)))
        case "middle":
            n = len(each.reads)
            return g("ReduceMean", g("Gather", g("TopK", x, [n]), [(n - 1) // 2, n // 2], axis=1), [1])
        case "ratio":
            predicted, factor = (g("Gather", x, [i], axis=1) for i in (0, 1))
            return g("Concat", g("Div", predicted, factor), g("Mul", predicted, factor), axis=1)
        case _:
            assert_never(each.op)


def _trees(g: _Graph, each: Instruction, x: str) -> str:
    """Every tree goes down one level at a time; a leaf is its own child, behind a threshold that nothing exceeds."""
    roots, feature, number, child = each.arrays.values()
    leaf = feature < 0
    tables = np.maximum(feature, 0), np.where(leaf, np.inf, number), np.where(leaf, np.arange(len(leaf)), child)
    features, thresholds, children = map(g.constant, tables)
    nodes = g("Expand", roots, g("Concat", g("Shape", x, end=1), [len(roots)], axis=0))
    for _ in list(descend(each))[1:]:
        values = g("GatherElements", x, g("Gather", features, nodes), axis=1)
        right = g("Cast", g("Greater", values, g("Gather", thresholds, nodes)), to=INDEX)
        nodes = g("Add", g("Gather", children, nodes), right)
    return g("ReduceSum", g("Gather", number, nodes), [1])
