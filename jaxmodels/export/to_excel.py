"""A workbook of live formulas, using only functions that Excel and LibreOffice share.

`Predict` holds the inputs and results. `Steps` has a block of rows for each instruction, with its results in column B.
"""

import io
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple, assert_never

import numpy as np
import xlsxwriter
from xlsxwriter.utility import xl_col_to_name

from jaxmodels.errors import InputError
from jaxmodels.export.equation import LEGEND, equations
from jaxmodels.export.program import Instruction, Program, descend
from jaxmodels.export.source import SPACES
from jaxmodels.model.inputs import Category, code
from jaxmodels.model.steps import matern

MOST_ROWS, MOST_COLUMNS = 1_048_576, 16_384
TRANSFERS = {"linear": "{}", "tanh": "TANH({})", "sigmoid": "0.5+0.5*TANH(({})/2)", "relu": "MAX({},0)"}
STYLES: dict[str, dict[str, Any]] = {
    "heading": {"bold": True, "bottom": 1},
    "number": {"bg_color": "#FFF2CC", "border": 4},
    "category": {"bg_color": "#FFF2CC", "border": 4, "num_format": "@", "align": "right"},
    "plain": {},
}
ADVICE = "Type in the yellow cells. An empty cell or an unknown label counts as the average."


class _Formula(NamedTuple):
    text: str
    cached: float | str  # what it comes to, for programs that show a workbook without calculating it


class _Sheet:
    """Rows are added in order, so that a large workbook need not be held in memory."""

    def __init__(self, book: Any, name: str, widths: Sequence[int] = ()) -> None:
        self.book, self.sheet, self.next = book, book.add_worksheet(name), 1
        self.styles = {style: book.add_format(settings) for style, settings in STYLES.items()}
        for column, width in enumerate(widths):
            self.sheet.set_column(column, column, width)

    def add(self, *cells: Any, styles: Sequence[str] = ()) -> int:
        """Write the next row and give its number. Text is never read as a formula, a number or a link."""
        if self.next > MOST_ROWS or len(cells) > MOST_COLUMNS:
            raise InputError("This model is too large for a sheet in Excel. Add --single, or export to another format.")
        for column, cell in enumerate(cells):
            place, style = (self.next - 1, column), self.styles[styles[column]] if column < len(styles) else None
            if isinstance(cell, _Formula):
                self.sheet.write_formula(*place, "=" + cell.text, style, cell.cached)
            elif isinstance(cell, str) and cell.startswith("<r>"):  # which XlsxWriter would take for its own XML
                self.sheet.write_rich_string(*place, cell[0], self.styles["plain"], cell[1:], *filter(None, [style]))
            elif isinstance(cell, str):
                self.sheet.write_string(*place, cell, style)
            elif cell is not None:
                self.sheet.write_number(*place, cell, style)
        self.next += 1
        return self.next - 1

    def heading(self, *titles: str) -> None:
        self.next += self.next > 1
        self.add(*titles, styles=["heading"] * len(titles))


class _Steps(_Sheet):
    def __init__(self, book: Any, coded: np.ndarray) -> None:
        super().__init__(book, "Steps", (24, 14))
        self.values: list[float] = coded.tolist()  # of each slot, for the inputs that the workbook opens with
        self.cells: list[str] = []

    def result(self, label: str, formula: str, *beside: Any) -> None:
        """Fill the next slot."""
        self.cells.append(f"B{self.add(label, _Formula(formula, self.values[len(self.cells)]), *beside)}")

    def category(self, column: Category, typed: str) -> str:
        """Code the label in the cell `typed`, which starts as the first level. Gives the range of the levels."""
        self.heading(column.name, "matches", "as compared")
        key = self.add("typed", None, _compared(typed, column.levels[0]))
        rows = []
        for place, level in enumerate(column.levels):
            match = _Formula(f"IF(EXACT(C{self.next},C{key}),1,0)", int(place == 0))  # MATCH would see wildcards
            rows.append(self.add(level, match, _compared(f"A{self.next}", level)))
        for term, row in zip(column.terms, rows[-len(column.terms) :], strict=True):
            self.result(term, f'IF(SUM(B{rows[0]}:B{rows[-1]})=0,"",B{row})')
        return f"=Steps!$A${rows[0]}:$A${rows[-1]}"

    def step(self, number: int, each: Instruction) -> None:
        x, values = [self.cells[slot] for slot in each.reads], np.array([self.values[slot] for slot in each.reads])
        self.values += each.compute(values[None])[0, -len(each.writes) :].tolist()
        title, arrays = f"{number}. {each.op} {each.transfer}".strip(), each.arrays.values()
        match each.op:
            case "scale":
                self.heading(title, "result", *each.arrays)
                for cell, *constants in zip(x, *arrays, strict=True):
                    row = self.next
                    value = f"IF(ISNUMBER({cell}),{cell},C{row})"
                    value = f"ASINH({value}/D{row})" if constants[1] > 0 else value
                    self.result("scaled", f"({value}-E{row})/F{row}", *constants)
            case "dense":
                self.heading(title, "result", "bias", "weights")
                inputs = self._side_by_side(x, values)
                for weights, bias in zip(*arrays, strict=True):
                    total = f"C{self.next}+SUMPRODUCT({inputs},{_across(self.next, len(x))})"
                    self.result("neuron", TRANSFERS[each.transfer].format(total), bias, *weights)
            case "products":
                self._results(title, (f"{x[left]}*{x[right]}" for left, right in zip(*arrays, strict=True)))
            case "trees":
                self.heading(title, "leaf", "root", "nodes passed")
                self._trees(f"Nodes{number}", each, self._side_by_side(x, values), values)
            case "kernel":
                self.heading(title, "term", "weight", "point")
                self._kernel(each, self._side_by_side(x, values), values)
            case "exponential":
                self._results(title, (f"EXP(MIN({cell},{each.arrays['ceiling'][0]:.17G}))" for cell in x))
            case "middle":
                self.heading(title, "result")
                self.result("median", f"MEDIAN({self._side_by_side(x, values)})")
            case "ratio":
                self._results(title, (f"{x[0]}{sign}{x[1]}" for sign in "/*"))
            case _:
                assert_never(each.op)

    def _results(self, title: str, formulas: Iterable[str]) -> None:
        self.heading(title, "result")
        for formula in formulas:
            self.result("result", formula)

    def _side_by_side(self, x: list[str], values: np.ndarray) -> str:
        return _across(self.add("inputs", None, None, *map(_Formula, x, values.tolist())), len(x))

    def _trees(self, name: str, each: Instruction, inputs: str, values: np.ndarray) -> None:
        """A row for each tree and a column for each depth, looking nodes up in a sheet of their own."""
        _, feature, number, child = each.arrays.values()
        nodes = _Sheet(self.book, name, (16, 22, 16))
        nodes.heading("input; 0 is a leaf", "threshold, or leaf value", "row of left child")
        for node in zip((feature + 1).tolist(), number.tolist(), (child + 2).tolist(), strict=True):
            nodes.add(*node[: 3 if node[0] else 2])
        first = self.next
        for path in (np.transpose(list(descend(each, values))) + 2).tolist():
            at = [f"{xl_col_to_name(2 + depth)}{self.next}" for depth in range(len(path))]
            looked_up = [[f"INDEX({name}!${part}$1:${part}${nodes.next - 1},{cell})" for part in "ABC"] for cell in at]
            turns = [
                _Formula(f"IF({column}=0,{cell},{left}+IF(INDEX({inputs},1,{column})>{threshold},1,0))", reached)
                for cell, (column, threshold, left), reached in zip(at, looked_up, path[1:], strict=False)
            ]
            self.add("tree", _Formula(looked_up[-1][1], float(number[path[-1] - 2])), path[0], *turns)
        self.result("sum", f"SUM(B{first}:B{self.next - 1})")

    def _kernel(self, each: Instruction, inputs: str, values: np.ndarray) -> None:
        points, weights = each.arrays.values()
        terms, first = weights * matern(values[None], points)[0][0], self.next
        for point, weight, term in zip(points.tolist(), weights.tolist(), terms.tolist(), strict=True):
            distance = f"SQRT(5*SUMXMY2({inputs},{_across(self.next, len(point))}))"
            r, cached = f"A{self.next}", float(5**0.5 * np.linalg.norm(values - point))
            decayed = f"C{self.next}*(1+{r}+{r}^2/3)*EXP(-MIN({r},600))"  # LibreOffice may call underflow an error
            self.add(_Formula(distance, cached), _Formula(decayed, term), weight, *point)
        self.result("sum", f"SUM(B{first}:B{self.next - 1})")


def translate(program: Program, out: Path) -> bytes:
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"constant_memory": True, "nan_inf_to_errors": True}) as book:
        front = _Sheet(book, "Predict", (32, 16, 14, 14, 14, 14))
        _write_equations(book, program)
        _write_model(front, program)
    return file.getvalue()


def _write_model(front: _Sheet, program: Program) -> None:
    low, high, centre = np.nan_to_num(
        [[getattr(each.target.domain, part) for each in program.outputs] for part in ("low", "high", "centre")]
    )
    low, high = low.max(axis=0), high.min(axis=0)  # where every target has data
    slots = np.cumsum([0, *(len(column.terms) for column in program.inputs)])
    start = {
        column.name: column.levels[0] if isinstance(column, Category) else float(f"{centre[0, slot]:.4g}")
        for column, slot in zip(program.inputs, slots, strict=False)
    }
    steps = _Steps(front.book, code(program.inputs, {name: np.array([v], object) for name, v in start.items()})[0])
    front.heading("Input", "Value", "Unit", "Data from", "Data to", "In range")
    steps.heading("Inputs", "coded")
    for column, slot in zip(program.inputs, slots, strict=False):
        row, value, styles = front.next, start[column.name], ("plain", column.kind)
        if isinstance(column, Category):
            levels = steps.category(column, f"Predict!B{row}")
            known = _Formula(f'IF(ISNUMBER(Steps!{steps.cells[-1]}),"yes","NO")', "yes")
            front.add(column.name, value, None, None, None, known, styles=styles)
            rule = {"validate": "list", "source": levels, "show_error": False}
        else:
            steps.result(column.name, f'IF(ISNUMBER(Predict!B{row}),Predict!B{row},"")')
            within = f'IF(AND(ISNUMBER(B{row}),B{row}>=D{row},B{row}<=E{row}),"yes","NO")'
            inside = _Formula(within, "yes" if low[slot] <= value <= high[slot] else "NO")
            front.add(column.name, value, column.unit or None, low[slot], high[slot], inside, styles=styles)
            rule = {"validate": "custom", "value": f"=ISNUMBER(B{row})", "error_message": "Type a number."}
        front.sheet.data_validation(f"B{row}", rule)
    for number, each in enumerate(program.instructions, 1):
        steps.step(number, each)
    front.heading("Target", "Prediction", "Unit", "90% from", "90% to", "Model")
    for target, predictor, _, results in program.outputs:
        predicted, lo, hi = (_Formula(f"Steps!{steps.cells[slot]}", steps.values[slot]) for slot in results)
        front.add(target.name, predicted, target.unit or None, lo, hi, predictor.description)
    front.add()
    front.add(ADVICE)


def _write_equations(book: Any, program: Program) -> None:
    if not (found := equations(program)):
        return
    written, weights = _Sheet(book, "Equation", (120,)), _Sheet(book, "Weights", (24, 8, 8, 16))
    written.add(LEGEND)
    weights.heading("Target", "To", "From", "Weight")
    for equation in found:
        written.heading(f"y = {equation.target!r}")
        for line in equation.lines:
            written.add(line)
        for weight in equation.weights:
            weights.add(equation.target, *weight)


def _across(row: int, count: int) -> str:
    return f"$D${row}:${xl_col_to_name(2 + count)}${row}"


def _compared(cell: str, label: str) -> _Formula:
    """A label in lower case without its spaces. The bar keeps it text, whatever it looks like."""
    for space in SPACES:
        spelled = f"CHAR({ord(space)})" if space < " " else f'"{space}"'
        cell = f'SUBSTITUTE({cell},{spelled},"")'
    return _Formula(f'"|"&LOWER({cell})', "|" + "".join(label.lower().split()))
