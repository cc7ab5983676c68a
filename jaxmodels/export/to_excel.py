"""A workbook of live formulas, using only functions that Excel and LibreOffice share.

`Predict` holds the inputs and results. `Steps` has a block of rows for each instruction, with its results in column B.
"""

import io
from bisect import bisect
from pathlib import Path
from typing import NamedTuple, assert_never

import numpy as np
import xlsxwriter
from xlsxwriter.utility import xl_col_to_name

from jaxmodels.export.equation import Equation, equations
from jaxmodels.export.packed_trees import LEAF, PackedTrees
from jaxmodels.export.program import MATERN_HALVES, ClassOutput, Instruction, Program
from jaxmodels.export.sheets import Cell, Formula, Sheet
from jaxmodels.export.source import SPACES
from jaxmodels.model.expressions import PLAIN, Function, spelled
from jaxmodels.model.inputs import Category, Number, code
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
    matern,
)

TRANSFERS = {
    "linear": "{}",
    "tanh": "TANH({})",
    "sigmoid": "0.5+0.5*TANH(({})/2)",
    "relu": "MAX({},0)",
    "silu": "({0})*(0.5+0.5*TANH(({0})/2))",
}
ADVICE = "Type in the yellow cells. An empty cell or an unknown label counts as the average."
FLAG_ADVICE = "TRUE if this case is unlike the training data or has an unknown label. The results are then guesses."
WARNING_LOOK = {"bold": True, "font_color": "#9C0006", "bg_color": "#FFC7CE"}  # dark red on pink
COLUMN_C, COLUMN_D = 2, 3  # as XlsxWriter counts them
FIRST_NODE_ROW = 2  # under the heading
MOST_DECAY = 600  # LibreOffice may call EXP's underflow an error
PATTERNS: dict[Function, str] = {
    **{function: pattern.upper().replace(" ", "") for function, pattern in PLAIN.items()},
    "log": "LN({})",
    "exp": f"EXP(MEDIAN({{}},-{MOST_DECAY},{MOST_DECAY}))",  # and its overflow is one
}


class _Read(NamedTuple):
    """The slots that an instruction reads."""

    cells: list[str]
    values: np.ndarray


class _Steps(Sheet):
    def __init__(self, book: xlsxwriter.Workbook, coded: np.ndarray) -> None:
        super().__init__(book, "Steps", widths=(24, 14))
        self.values: list[float] = coded.tolist()  # of each slot, for the inputs that the workbook opens with
        self.cells: list[str] = []  # of each slot that has been filled
        self._unknown_tests: dict[str, str] = {}  # a formula for each category

    def result(self, label: str, formula: str, *beside: Cell) -> None:
        """Fill the next slot."""
        slot = len(self.cells)
        row = self.add(label, Formula(formula, self.values[slot]), *beside)
        self.cells.append(f"B{row}")

    def link(self, slot: int) -> Formula:
        """A slot's value, for another sheet."""
        return Formula(f"Steps!{self.cells[slot]}", self.values[slot])

    def category(self, column: Category, typed: str) -> str:
        """Code the label in the cell `typed`, which starts as the first level. Gives the range of the levels."""
        self.heading(column.name, "matches", "as compared")
        typed_row = self.add("typed", None, _compared(typed, column.levels[0]))
        rows = []
        for place, level in enumerate(column.levels):
            row = self.next_row
            is_typed = f"IF(EXACT(C{row},C{typed_row}),1,0)"  # MATCH would see wildcards
            self.add(level, Formula(is_typed, 1 if place == 0 else 0), _compared(f"A{row}", level))
            rows.append(row)
        matches_none = f"SUM(B{rows[0]}:B{rows[-1]})=0"
        for term, row in zip(column.terms, rows[-len(column.terms) :], strict=True):
            self.result(term, f'IF({matches_none},"",B{row})')
        is_typed = f"LEN(C{typed_row})>1"  # more than the bar
        self._unknown_tests[column.name] = f"IF(AND({matches_none},{is_typed}),1,0)"
        return f"=Steps!$A${rows[0]}:$A${rows[-1]}"

    def unknown_labels(self) -> None:
        """Fill the slots that follow the coded inputs."""
        if self._unknown_tests:
            self.heading("Labels", "unknown")
        for name, formula in self._unknown_tests.items():
            self.values.append(0.0)
            self.result(name, formula)

    def instruction(self, number: int, instruction: Instruction) -> None:
        read = _Read(
            cells=[self.cells[slot] for slot in instruction.reads],
            values=np.array([self.values[slot] for slot in instruction.reads]),
        )
        self.values += instruction.compute(read.values).tolist()
        step = instruction.step
        title = f"{number}. {step.op}"
        match step:
            case Scale():
                self._scale(title, step, read)
            case Dense():
                self._dense(title, step, read)
            case Products():
                pairs = zip(step.left, step.right, strict=True)
                self._results(title, [f"{read.cells[left]}*{read.cells[right]}" for left, right in pairs])
            case Trees():
                self._trees(title, PackedTrees.of(step), read, nodes_sheet=f"Nodes{number}")
            case Kernel():
                self._kernel(title, step, read)
            case Exp():
                self._results(title, [f"EXP(MIN({cell},{step.ceiling:.17G}))" for cell in read.cells])
            case Median():
                self.heading(title, "result")
                self.result("median", f"MEDIAN({self._side_by_side(read)})")
            case Nearest():
                self._nearest(title, step, read)
            case Piecewise():
                self._piecewise(title, step, read)
            case Clip():
                self._clip(title, step, read)
            case Beyond():
                self._beyond(title, step, read)
            case Above():
                self._results(title, [f"IF({cell}>{step.limit:.17G},1,0)" for cell in read.cells])
            case Arithmetic():
                self._results(title, [spelled(each, read.cells, PATTERNS, "{:.17G}".format) for each in step.results])
            case _:
                assert_never(step)

    def _results(self, title: str, formulas: list[str]) -> None:
        self.heading(title, "result")
        for formula in formulas:
            self.result("result", formula)

    def _side_by_side(self, read: _Read) -> str:
        """Copy scattered cells into one row, for the functions that need a range. Gives the range."""
        row = self.add("inputs", None, None, *map(Formula, read.cells, read.values.tolist()))
        return _across(row, len(read.cells))

    def _scale(self, title: str, step: Scale, read: _Read) -> None:
        self.heading(title, "result", "fill", "knee", "centre", "spread")
        constants = zip(step.fill, step.knee, step.centre, step.spread, strict=True)
        for cell, (fill, knee, centre, spread) in zip(read.cells, constants, strict=True):
            row = self.next_row
            value = f"IF(ISNUMBER({cell}),{cell},C{row})"
            if knee > 0:
                value = f"ASINH({value}/D{row})"
            self.result("scaled", f"({value}-E{row})/F{row}", fill, knee, centre, spread)

    def _clip(self, title: str, step: Clip, read: _Read) -> None:
        self.heading(title, "result", "low", "high")
        for cell, low, high in zip(read.cells, step.low, step.high, strict=True):
            row = self.next_row
            self.result("held", f"MIN(MAX({cell},C{row}),D{row})", low, high)

    def _beyond(self, title: str, step: Beyond, read: _Read) -> None:
        self.heading(title, "result", "low", "high", "hole from", "hole to", "for a gap")
        constants = zip(step.low, step.high, step.hole_low, step.hole_high, step.gap, strict=True)
        for cell, limits in zip(read.cells, constants, strict=True):
            row = self.next_row
            in_hole = f"MIN({cell}-E{row},F{row}-{cell})"
            distance = f"MAX(C{row}-{cell},{cell}-D{row},{in_hole},0)"
            self.result("distance", f"IF(ISNUMBER({cell}),{distance},G{row})", *limits)

    def _piecewise(self, title: str, step: Piecewise, read: _Read) -> None:
        """Three rows a column: its knots, beside x held within them; its values, beside x's segment; the result."""
        self.heading(title, "result", "x, segment", "points")
        columns = zip(read.cells, read.values.tolist(), step.knots.tolist(), step.values.tolist(), strict=True)
        for cell, x, knots, values in columns:
            row = self.next_row
            knot_cells, value_cells = _across(row, len(knots)), _across(row + 1, len(values))
            held, segment = f"C{row}", f"C{row + 1}"
            holding = Formula(f"MIN(MAX({cell},D{row}),MAX({knot_cells}))", min(max(x, knots[0]), knots[-1]))
            finding = Formula(f"MATCH({held},{_across(row, len(knots) - 1)},1)", max(1, bisect(knots[:-1], x)))
            self.add("knots", None, holding, *knots)
            self.add("values", None, finding, *values)
            start, end = (f"INDEX({knot_cells},1,{place})" for place in (segment, f"{segment}+1"))
            first, last = (f"INDEX({value_cells},1,{place})" for place in (segment, f"{segment}+1"))
            self.result("on the line", f"{first}+({last}-{first})*({held}-{start})/({end}-{start})")

    def _dense(self, title: str, step: Dense, read: _Read) -> None:
        self.heading(f"{title} {step.transfer}", "result", "bias", "weights")
        inputs = self._side_by_side(read)
        for weights, bias in zip(step.weights, step.bias, strict=True):
            row = self.next_row
            total = f"C{row}+SUMPRODUCT({inputs},{_across(row, len(weights))})"
            self.result("neuron", TRANSFERS[step.transfer].format(total), bias, *weights)

    def _trees(self, title: str, trees: PackedTrees, read: _Read, nodes_sheet: str) -> None:
        """A row for each tree and a column for each depth, looking nodes up in a sheet of their own."""
        self.heading(title, "leaf", "root", "nodes passed")
        inputs = self._side_by_side(read)
        nodes = _Nodes(self.book, nodes_sheet, trees)
        first_row = self.next_row
        for path in trees.paths(read.values).tolist():
            cells = [f"{xl_col_to_name(COLUMN_C + depth)}{self.next_row}" for depth in range(len(path))]
            root, *reached = (FIRST_NODE_ROW + node for node in path)
            turns = [Formula(nodes.turn(cell, inputs), row) for cell, row in zip(cells[:-1], reached, strict=True)]
            leaf = Formula(nodes.number(cells[-1]), float(trees.number[path[-1]]))
            self.add("tree", leaf, root, *turns)
        self._sum_from(first_row)

    def _kernel(self, title: str, step: Kernel, read: _Read) -> None:
        """A row for each point, with the r of `steps.matern` in column A."""
        self.heading(f"{title} {step.smoothness}", "term", "weight", "point")
        inputs = self._side_by_side(read)
        closeness, _ = matern(read.values[None], step.points, step.smoothness)
        halves = MATERN_HALVES[step.smoothness]
        terms = step.weights * closeness[0]
        first_row = self.next_row
        for point, weight, term in zip(step.points.tolist(), step.weights.tolist(), terms.tolist(), strict=True):
            row = self.next_row
            r = Formula(
                f"SQRT({halves}*SUMXMY2({inputs},{_across(row, len(point))}))",
                cached=float(halves**0.5 * np.linalg.norm(read.values - point)),
            )
            polynomial = f"1+A{row}+A{row}^2/3" if step.smoothness == "5/2" else f"1+A{row}"
            decayed = Formula(f"C{row}*({polynomial})*EXP(-MIN(A{row},{MOST_DECAY}))", cached=term)
            self.add(r, decayed, weight, *point)
        self._sum_from(first_row)

    def _nearest(self, title: str, step: Nearest, read: _Read) -> None:
        self.heading(title, "distance²")
        inputs = self._side_by_side(read)
        squares = ((step.points - read.values) ** 2).sum(axis=1)
        first_row = self.next_row
        for point, square in zip(step.points.tolist(), squares.tolist(), strict=True):
            row = self.next_row
            squared = Formula(f"SUMXMY2({inputs},{_across(row, len(point))})", square)
            self.add("point", squared, None, *point)
        self.result("least distance", f"SQRT(MIN(B{first_row}:B{self.next_row - 1}))")

    def _sum_from(self, first_row: int) -> None:
        self.result("sum", f"SUM(B{first_row}:B{self.next_row - 1})")


class _Nodes(Sheet):
    """A row for each node of some trees. Its formulas take a cell that holds the number of such a row."""

    def __init__(self, book: xlsxwriter.Workbook, name: str, trees: PackedTrees) -> None:
        super().__init__(book, name, widths=(16, 22, 16))
        self.name = name
        self.heading("input; 0 is a leaf", "threshold, or leaf value", "row of left child")
        nodes = zip(trees.feature.tolist(), trees.number.tolist(), trees.child.tolist(), strict=True)
        for feature, number, child in nodes:
            if feature == LEAF:
                self.add(0, number)
            else:
                self.add(feature + 1, number, FIRST_NODE_ROW + child)

    def number(self, cell: str) -> str:
        return self._look_up("B", cell)

    def turn(self, cell: str, inputs: str) -> str:
        """The row of the next node down; at a leaf, its own."""
        feature = self._look_up("A", cell)
        left_child = self._look_up("C", cell)
        goes_right = f"IF(INDEX({inputs},1,{feature})>{self.number(cell)},1,0)"
        return f"IF({feature}=0,{cell},{left_child}+{goes_right})"

    def _look_up(self, column: str, cell: str) -> str:
        return f"INDEX({self.name}!${column}$1:${column}${self.next_row - 1},{cell})"


def translate(program: Program, out: Path) -> bytes:
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"constant_memory": True, "nan_inf_to_errors": True}) as book:
        front = Sheet(book, "Predict", widths=(32, 16, 14, 14, 14, 14))
        if found := equations(program):
            _write_equations(book, found)
        steps = _write_inputs(front, program)
        for number, instruction in enumerate(program.instructions, 1):
            steps.instruction(number, instruction)
        _write_results(front, steps, program)
    return file.getvalue()


def _write_inputs(front: Sheet, program: Program) -> _Steps:
    """The cells to type in, and a sheet of steps that so far only codes them."""
    low = np.nan_to_num([domain.low for domain in program.domains]).max(axis=0)  # where every target has data
    high = np.nan_to_num([domain.high for domain in program.domains]).min(axis=0)
    steps = _Steps(front.book, _opening_row(program))
    front.heading("Input", "Value", "Unit", "Data from", "Data to", "In range")
    steps.heading("Inputs", "coded")
    for column in program.inputs:
        if isinstance(column, Category):
            _write_category(front, steps, column)
        else:
            slot = len(steps.cells)
            _write_number(front, steps, column, steps.values[slot], low[slot], high[slot])
    steps.unknown_labels()
    return steps


def _opening_row(program: Program) -> np.ndarray:
    """The coded inputs that the workbook opens with: first levels, and round numbers in the middle of the data."""
    centre = np.nan_to_num(program.domains[0].centre)
    columns = {}
    slot = 0
    for column in program.inputs:
        value = column.levels[0] if isinstance(column, Category) else float(f"{centre[slot]:.4g}")
        columns[column.name] = np.array([value], object)
        slot += len(column.terms)
    return np.asarray(code(program.inputs, columns)[0])


def _write_category(front: Sheet, steps: _Steps, column: Category) -> None:
    typed = f"B{front.next_row}"
    levels = steps.category(column, f"Predict!{typed}")
    is_known = Formula(f'IF(ISNUMBER(Steps!{steps.cells[-1]}),"yes","NO")', cached="yes")
    front.add(column.name, column.levels[0], None, None, None, is_known, styles=("plain", "category"))
    front.worksheet.data_validation(typed, {"validate": "list", "source": levels, "show_error": False})


def _write_number(front: Sheet, steps: _Steps, column: Number, value: float, low: float, high: float) -> None:
    row = front.next_row
    typed = f"B{row}"
    steps.result(column.name, f'IF(ISNUMBER(Predict!{typed}),Predict!{typed},"")')
    is_in_range = Formula(
        f'IF(AND(ISNUMBER({typed}),{typed}>=D{row},{typed}<=E{row}),"yes","NO")',
        cached="yes" if low <= value <= high else "NO",
    )
    front.add(column.name, value, column.unit or None, low, high, is_in_range, styles=("plain", "number"))
    rule = {"validate": "custom", "value": f"=ISNUMBER({typed})", "error_message": "Type a number."}
    front.worksheet.data_validation(typed, rule)


def _write_results(front: Sheet, steps: _Steps, program: Program) -> None:
    if program.outputs:
        front.heading("Target", "Prediction", "Unit", "90% from", "90% to", "Spread", "Model")
    for output in program.outputs:
        front.add(
            output.target.name,
            steps.link(output.slots.predicted),
            output.target.unit or None,
            steps.link(output.slots.lo),
            steps.link(output.slots.hi),
            steps.link(output.slots.spread),
            output.predictor.description,
        )
    for each in program.class_outputs:
        _write_classes(front, steps, each)
    front.add()
    _write_flag(front, steps.link(program.flag))
    front.add()
    front.add(ADVICE)


def _write_classes(front: Sheet, steps: _Steps, output: ClassOutput) -> None:
    labels, place = output.target.classes.labels, steps.link(output.likeliest)
    front.heading(output.target.name, "Probability", output.predictor.description)
    rows = [front.add(label, steps.link(slot)) for label, slot in zip(labels, output.chances, strict=True)]
    front.add("Likeliest", Formula(f"INDEX(A{rows[0]}:A{rows[-1]},{place.text}+1)", labels[int(place.cached)]))


def _write_flag(front: Sheet, flag: Formula) -> None:
    row = front.add("Extrapolating", Formula(f"{flag.text}>0", cached=bool(flag.cached)), FLAG_ADVICE)
    rule = {"type": "formula", "criteria": f"=$B${row}", "format": front.book.add_format(WARNING_LOOK)}
    front.worksheet.conditional_format(f"A{row}:B{row}", rule)


def _write_equations(book: xlsxwriter.Workbook, found: list[Equation]) -> None:
    lines = Sheet(book, "Equation", widths=(120,))
    weights = Sheet(book, "Weights", widths=(24, 8, 10, 16))
    weights.heading("Target", "To", "From", "Weight")
    for equation in found:
        lines.heading(equation.title)
        for line in (*equation.legend, *equation.lines, *equation.plainly):
            lines.add(line)
        for weight in equation.weights:
            weights.add(equation.target, weight.sink, weight.source, weight.value)


def _across(row: int, count: int) -> str:
    """The range of so many cells in a row, from column D."""
    return f"$D${row}:${xl_col_to_name(COLUMN_D + count - 1)}${row}"


def _compared(cell: str, label: str) -> Formula:
    """A label in lower case without its spaces. The bar keeps it text, whatever it looks like."""
    for space in SPACES:
        is_control_code = space < " "
        written = f"CHAR({ord(space)})" if is_control_code else f'"{space}"'
        cell = f'SUBSTITUTE({cell},{written},"")'
    return Formula(f'"|"&LOWER({cell})', cached="|" + "".join(label.lower().split()))
