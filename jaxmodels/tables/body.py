"""Tell the data rows under a header from repeated headers, comments, totals and notes."""

import re
from collections import defaultdict
from dataclasses import replace

import numpy as np
import pyarrow.compute as pc

from jaxmodels.errors import InputError
from jaxmodels.tables.delimited import ALIGNED, SPACES
from jaxmodels.tables.grid import Grid, Rows, at_lines, matches
from jaxmodels.tables.layout import Header, Kind, Shape, is_rule
from jaxmodels.tables.spellings import HAS_NUMBER, STATISTIC, TOTAL, is_comment

_FOOTER_ROWS = 60


def find_body(grid: Grid, rows: Rows, shape: Shape, header: Header) -> tuple[Rows, list[str]]:
    """The data rows among the filled `rows`, and notes on the rest."""
    body = rows[header.body_at :]
    skipped: dict[str, list[int]] = defaultdict(list)
    skipped["text above the header"] = list(rows[: header.at])
    skipped["units or other text under the header"] = list(rows[header.at + 1 : header.body_at])
    for find in (_interruptions, _footer, _subtotals):
        found = find(grid, body, shape, header) if len(body) else {}
        for row, what in found.items():
            skipped[what].append(row)
        if found:
            body = body[~np.isin(body, list(found))]
    return body, [f"Skipped {what}: {at_lines(grid.lines[sorted(at)])}." for what, at in skipped.items() if at]


def _sampled(grid: Grid, rows: Rows, shape: Shape) -> list[tuple[str, ...]]:
    return list(zip(*(grid.cells(column, rows).to_pylist() for column in shape.columns), strict=True))


def _first(row: tuple[str, ...]) -> str:
    return next(filter(None, row), "")


def _interruptions(grid: Grid, body: Rows, shape: Shape, header: Header) -> dict[int, str]:
    """Repeated headers, comments, headings, and everything from the start of another table."""
    heading_rows = set(shape.sample[header.at : header.body_at])
    first = shape.columns[0]
    leading = grid.cells(first, body)
    suspects = body[matches(leading, "(?s)(?:#|//|%|---|===|```).*")]
    suspects = np.union1d(suspects, body[np.asarray(pc.equal(leading, shape.sample[header.at][0] or "#"))])
    if shape.numeric:
        suspects = np.union1d(
            suspects, grid.rows_without(HAS_NUMBER, body, [shape.columns[at] for at in shape.numeric])
        )
    titles = set(shape.sample[: header.at])
    found = {}
    for index, row in zip(suspects.tolist(), _sampled(grid, suspects, shape), strict=True):
        alone = sum(map(bool, row)) == 1 and not shape.has_label(row)
        if row in heading_rows:
            found[index] = "a repeat of the header"
        elif (
            is_rule(row) or row in titles or (is_comment(row[0]) and not shape.is_data(row) and _is_remark(row, shape))
        ):
            found[index] = "comments"
        elif alone and shape.filled > 2 and shape.numeric and _is_heading(grid, index, _first(row), shape):
            found[index] = "text that is not a row of data"
        elif _starts_table(grid, index, row, shape) and index > body[0]:
            return found | dict.fromkeys(body[body >= index].tolist(), "a second table with another header")
    return found


def _is_remark(row: tuple[str, ...], shape: Shape) -> bool:
    return not shape.has_label(row) and (bool(shape.numeric) or not shape.is_full(row) or " " in row[0])


def _is_heading(grid: Grid, index: int, cell: str, shape: Shape) -> bool:
    """A lone cell is a heading, unless it is a sample's name (a single word) whose values are missing."""
    whole = grid.row(index)
    return sum(map(bool, whole)) == 1 and (" " in cell or any(whole[shape.columns[at]] for at in shape.numeric))


def _starts_table(grid: Grid, index: int, row: tuple[str, ...], shape: Shape) -> bool:
    """New names under a blank row or a title."""
    return shape.is_names(row) and sum(map(bool, grid.row(index - 1))) <= 1


def _footer(grid: Grid, body: Rows, shape: Shape, header: Header) -> dict[int, str]:
    """Notes and summary rows after the last row of data."""
    tail = body[1:][-_FOOTER_ROWS:]
    rows = _sampled(grid, tail, shape)
    steps = np.diff(body[-len(tail) - 1 :])
    breaks = np.flatnonzero(steps > 1)
    set_apart_from = breaks[0] if 0 < len(breaks) <= 2 else breaks[-1] if 0 < 2 * len(breaks) < len(tail) else len(tail)
    found: dict[int, str] = {}
    for at in reversed(range(len(tail))):
        row, set_apart = rows[at], at >= set_apart_from
        label = _first(row)
        if re.fullmatch(STATISTIC, label) and not shape.has_label(row) and shape.numeric:
            # Se, N and Max may be samples; they are statistics beside a mean, after a gap or in a column of numbers.
            beside_total = any(re.fullmatch(TOTAL, _first(other)) for other in rows[max(at - 6, 0) :])
            if not (beside_total or steps[at] > 1 or row.index(label) in shape.numeric):
                break
            found[int(tail[at])] = "summary rows"
        elif _is_note(row, shape, set_apart):
            found[int(tail[at])] = "notes under the table"
        else:
            break
    return found


def _is_note(row: tuple[str, ...], shape: Shape, set_apart: bool) -> bool:
    label, count = _first(row), sum(map(bool, row))
    if not label or shape.has_label(row) or (re.fullmatch(HAS_NUMBER, label) and " " not in label):
        return False
    misplaced = row.index(label) in shape.numeric and shape.count(row, Kind.WORD) > 0
    is_prose = (bool(re.search(r"\S+ \S+ \S|[:=]|^\*", label)) and " " in label) or label.endswith((":", "="))
    if count >= shape.filled and shape.count(row, Kind.NUMBER):
        return label.endswith((":", "=")) or (set_apart and misplaced and shape.filled <= 2)
    if not shape.numeric:
        return set_apart and (count < shape.filled or is_prose)
    if shape.count(row, Kind.NUMBER):
        return (not shape.is_full(row) or count == 2) and (is_prose or (set_apart and misplaced))
    closes = label.casefold() in ("end", "eof", "note", "notes", "legend", "comments")
    return (is_prose and not shape.is_full(row)) or set_apart or closes or (count == 1 < shape.filled and misplaced)


def _subtotals(grid: Grid, body: Rows, shape: Shape, header: Header) -> dict[int, str]:
    """Totals and means between the data. "Total" may also be a category, so the label is not enough."""
    found = {}
    for at, column in enumerate(shape.columns[:3] if shape.numeric else []):
        labelled = np.flatnonzero(matches(grid.cells(column, body), rf"{TOTAL}|.+ (?:Total|Average)"))[:1000]
        starts = np.concatenate([[0], labelled[:-1] + 1])
        for start, end, row in zip(starts, labelled, _sampled(grid, body[labelled], shape), strict=False):
            if at in shape.numeric or _sums_up(grid, body[start:end], row, shape):
                found[int(body[end])] = "summary rows"
    return found


def _sums_up(grid: Grid, block: Rows, row: tuple[str, ...], shape: Shape) -> bool:
    """Whether each number in `row` is the sum or the mean of the block above it."""
    agree = []
    for at in shape.numeric:
        cells = [row[at], *grid.cells(shape.columns[at], block).to_pylist()]
        try:
            claimed, *values = (float(cell.replace(",", ".")) for cell in cells if cell)
        except ValueError:
            continue
        if row[at] and len(set(values)) > 1:
            agree.append(np.isclose(claimed, [np.sum(values), np.mean(values)], rtol=5e-3).any())
    return bool(agree) and all(agree)


def align_header(grid: Grid, rows: Rows, body: Rows, header: Header, source: str) -> tuple[Header, list[str]]:
    """Check that a text file's rows have the header's fields, and no value has slipped into the next column."""
    if grid.widths is None:
        return header, []
    width = int(grid.widths[rows[header.at]])
    longer = np.setdiff1d(body, grid.rows_without("(?s).+", body, range(width, len(grid.columns))), assume_unique=True)
    if len(longer) == len(body) and (grid.widths[body] == width + 1).all():
        labels = grid.cells(0, body).to_pylist()
        counts_rows = labels == [str(number + 1) for number in range(len(body))]
        names_rows = len(set(labels)) == len(labels) and not matches(grid.cells(0, body), HAS_NUMBER).any()
        if counts_rows or (names_rows and grid.separator != ","):  # as R's write.table does
            shifted = replace(header, names=["", *header.names[:-1]])
            return shifted, ["The header is one name short, so the first column was taken as row labels."]
    named = max(at for at, name in enumerate(header.names) if name) + 1
    shorter = body[grid.widths[body] < min(width, named)]
    aligned = grid.separator in (SPACES, ALIGNED)
    if len(uneven := np.union1d(longer, shorter) if aligned else longer):
        remedy = (
            "Fill every gap with NA and quote text that holds spaces, or save the file as CSV."
            if aligned
            else f"Name every column, and put quotes around a value that holds {grid.separator!r}."
        )
        raise InputError(
            f"{source}, line {grid.lines[uneven[0]]} has {grid.widths[uneven[0]]} values, "
            f"but the header on line {grid.lines[rows[header.at]]} has {width}. {remedy}"
        )
    note = f"Fewer values than the header on {at_lines(grid.lines[shorter])}: the last columns were read as gaps."
    return header, [note] if len(shorter) else []
