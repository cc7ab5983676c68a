"""Tell the data rows under a header from repeated headers, comments, totals and notes."""

import re
from collections import defaultdict
from dataclasses import replace

import numpy as np
import pyarrow.compute as pc

from jaxmodels.errors import InputError
from jaxmodels.tables.delimited import ALIGNED, SPACES
from jaxmodels.tables.grid import NOT_EMPTY, Grid, RowIndices, at_lines, count_filled, matches
from jaxmodels.tables.header import Header
from jaxmodels.tables.outline import CellKind, Outline, SampledRow, is_rule
from jaxmodels.tables.spellings import HAS_NUMBER, KEY_ENDINGS, STATISTIC, TOTAL, is_comment

_COMMENT_OR_RULE = "(?s)(?:#|//|%|---|===|```).*"
_CLOSING_WORDS = ("end", "eof", "note", "notes", "legend", "comments")
_FOOTER_ROWS = 60
_FOOTER_BLOCKS = 2  # statistics, then notes; more blank rows than that are spacing between the data
_STATISTICS_ROWS = 6  # how far below a mean or a total its companions may be
_SUBTOTAL_COLUMNS = 3  # the label of a total stands at the left
_MOST_SUBTOTALS = 1000  # bounds the work where Total is a category
_SUBTOTAL_TOLERANCE = 5e-3  # a mean that was rounded to three digits

Skipped = dict[int, str]  # for each row of the grid that is not data, what it is


def find_body(grid: Grid, rows: RowIndices, outline: Outline, header: Header) -> tuple[RowIndices, list[str]]:
    """The data rows among the filled `rows`, and notes on the rest."""
    skipped: dict[str, list[int]] = defaultdict(list)
    skipped["text above the header"] = list(rows[: header.top])
    skipped["units or other text under the header"] = list(rows[header.at + 1 : header.body_at])

    def without(body: RowIndices, found: Skipped) -> RowIndices:
        for row, what in found.items():
            skipped[what].append(row)
        return body[~np.isin(body, list(found))] if found else body

    body = rows[header.body_at :]
    if len(body):
        body = without(body, _interruptions(grid, body, outline, header))
    if len(body):
        body = without(body, _footer(grid, body, outline))
        body = without(body, _subtotals(grid, body, outline))
    notes = [f"Skipped {what}: {at_lines(grid.lines[sorted(found)])}." for what, found in skipped.items() if found]
    return body, notes


def _first_cell(row: SampledRow) -> str:
    return next(filter(None, row), "")


def _interruptions(grid: Grid, body: RowIndices, outline: Outline, header: Header) -> Skipped:
    """Repeated headers, comments, headings, and everything from the start of another table."""
    titles = set(outline.sample[: header.at])
    header_rows = set(outline.sample[header.at : header.body_at])
    suspects = _suspect_rows(grid, body, outline, header)
    found = {}
    for index, row in zip(suspects.tolist(), outline.sampled(grid, suspects), strict=True):
        if row in header_rows:
            found[index] = "a repeat of the header"
        elif is_rule(row) or row in titles or _is_remark(row, outline):
            found[index] = "comments"
        elif _is_heading(grid, index, row, outline):
            found[index] = "text that is not a row of data"
        elif index > body[0] and _starts_table(grid, index, row, outline):
            return found | dict.fromkeys(body[body >= index].tolist(), "a second table with another header")
    return found


def _suspect_rows(grid: Grid, body: RowIndices, outline: Outline, header: Header) -> RowIndices:
    """The few rows that are worth a look one by one, found a whole column at a time."""
    leading = grid.cells(outline.columns[0], body)
    is_suspect = matches(leading, _COMMENT_OR_RULE)
    if first_name := outline.sample[header.at][0]:
        is_suspect = is_suspect | np.asarray(pc.equal(leading, first_name))
    if not outline.numeric:
        return body[is_suspect]
    return np.union1d(body[is_suspect], grid.rows_without(HAS_NUMBER, body, outline.numeric_columns))


def _is_remark(row: SampledRow, outline: Outline) -> bool:
    """A row that starts like a comment is one, unless it fits among the data."""
    if not is_comment(row[0]) or outline.is_data(row) or outline.has_label(row):
        return False
    return bool(outline.numeric) or not outline.is_full(row) or " " in row[0]


def _is_heading(grid: Grid, index: int, row: SampledRow, outline: Outline) -> bool:
    """A lone cell is a heading, unless it is a sample's name (a single word) whose values are missing."""
    stands_out = outline.usual_filled > 2 and bool(outline.numeric)  # in a narrow table, it is a row with a gap
    if not stands_out or count_filled(row) != 1 or outline.has_label(row):
        return False
    if count_filled(grid.row(index)) != 1:  # the columns that were not sampled
        return False
    return " " in _first_cell(row) or any(row[at] for at in outline.numeric)


def _starts_table(grid: Grid, index: int, row: SampledRow, outline: Outline) -> bool:
    """New names under a blank row or a title."""
    return outline.is_names(row) and count_filled(grid.row(index - 1)) <= 1


def _footer(grid: Grid, body: RowIndices, outline: Outline) -> Skipped:
    """Notes and summary rows after the last row of data."""
    tail = body[1:][-_FOOTER_ROWS:]  # the first row is always data
    rows = outline.sampled(grid, tail)
    follows_blank = np.diff(body[-len(tail) - 1 :]) > 1
    set_apart_from = _set_apart_from(follows_blank)
    found = {}
    for at in reversed(range(len(tail))):
        row = rows[at]
        label = _first_cell(row)
        if outline.numeric and re.fullmatch(STATISTIC, label) and not outline.has_label(row):
            # Se, N and Max may be samples; they are statistics beside a mean, after a gap or in a column of numbers.
            nearby = rows[max(at - _STATISTICS_ROWS, 0) :]
            beside_total = any(re.fullmatch(TOTAL, _first_cell(other)) for other in nearby)
            if not (beside_total or follows_blank[at] or row.index(label) in outline.numeric):
                break
            found[int(tail[at])] = "summary rows"
        elif _is_note(row, outline, set_apart=at >= set_apart_from):
            found[int(tail[at])] = "notes under the table"
        else:
            break
    return found


def _set_apart_from(follows_blank: np.ndarray) -> int:
    """The first of the last rows that a blank row parts from the data; past the end, if there is none."""
    breaks = np.flatnonzero(follows_blank)
    if 0 < len(breaks) <= _FOOTER_BLOCKS:
        return int(breaks[0])
    is_double_spaced = 2 * len(breaks) >= len(follows_blank)
    if len(breaks) and not is_double_spaced:
        return int(breaks[-1])
    return len(follows_blank)


def _is_note(row: SampledRow, outline: Outline, set_apart: bool) -> bool:
    label = _first_cell(row)
    starts_with_number = re.fullmatch(HAS_NUMBER, label) and " " not in label
    if not label or starts_with_number or outline.has_label(row):
        return False
    filled = count_filled(row)
    is_short = filled < outline.usual_filled
    is_prose = _is_prose(label)
    if not outline.numeric:
        return set_apart and (is_short or is_prose)

    word_among_numbers = row.index(label) in outline.numeric and outline.count(row, CellKind.WORD) > 0
    if not outline.count(row, CellKind.NUMBER):
        return (
            set_apart
            or label.casefold() in _CLOSING_WORDS
            or (is_prose and not outline.is_full(row))
            or (filled == 1 and is_short and word_among_numbers)
        )
    # With a number in it, a note can only be a name and its value.
    is_out_of_place = set_apart and word_among_numbers
    if is_short:
        return (filled == 2 or not outline.is_full(row)) and (is_prose or is_out_of_place)
    return label.endswith(KEY_ENDINGS) or (is_out_of_place and outline.usual_filled <= 2)


def _is_prose(cell: str) -> bool:
    """Three words, a name and its value, or a footnote."""
    return cell.endswith(KEY_ENDINGS) or (" " in cell and bool(re.search(r"\S+ \S+ \S|[:=]|^\*", cell)))


def _subtotals(grid: Grid, body: RowIndices, outline: Outline) -> Skipped:
    """Totals and means between the data. "Total" may also be a category, so the label is not enough."""
    if not outline.numeric:
        return {}
    found = {}
    for at, column in enumerate(outline.columns[:_SUBTOTAL_COLUMNS]):
        is_labelled = matches(grid.cells(column, body), rf"{TOTAL}|.+ (?:Total|Average)")
        labelled = np.flatnonzero(is_labelled)[:_MOST_SUBTOTALS]
        block_start = 0
        for place, row in zip(labelled, outline.sampled(grid, body[labelled]), strict=True):
            if at in outline.numeric or _sums_up(grid, body[block_start:place], row, outline):
                found[int(body[place])] = "summary rows"
            block_start = place + 1
    return found


def _sums_up(grid: Grid, block: RowIndices, row: SampledRow, outline: Outline) -> bool:
    """Whether each number in `row` is the sum or the mean of the block above it."""
    agree = []
    for at in outline.numeric:
        cells = [row[at], *grid.cells(outline.columns[at], block).to_pylist()]
        try:
            claimed, *values = (float(cell.replace(",", ".")) for cell in cells if cell)
        except ValueError:
            continue
        if row[at] and len(set(values)) > 1:  # any row agrees with the mean of a constant column
            agree.append(np.isclose(claimed, [np.sum(values), np.mean(values)], rtol=_SUBTOTAL_TOLERANCE).any())
    return bool(agree) and all(agree)


def align_header(
    grid: Grid, rows: RowIndices, body: RowIndices, header: Header, source: str
) -> tuple[Header, list[str]]:
    """Check that a text file's rows have the header's fields, and no value has slipped into the next column."""
    if grid.widths is None:
        return header, []
    header_row = rows[header.at]
    width = int(grid.widths[header_row])
    within_header = grid.rows_without(NOT_EMPTY, body, range(width, len(grid.columns)))
    longer = np.setdiff1d(body, within_header, assume_unique=True)
    all_one_longer = len(longer) == len(body) and (grid.widths[body] == width + 1).all()
    if all_one_longer and _has_row_labels(grid, body):
        shifted = replace(header, names=["", *header.names[:-1]], full_names=["", *header.full_names[:-1]])
        return shifted, ["The header is one name short, so the first column was taken as row labels."]

    last_named = max(at for at, name in enumerate(header.names) if name)
    shorter = body[grid.widths[body] < min(width, last_named + 1)]
    if grid.separator in (SPACES, ALIGNED):  # where nothing shows which value a short row lacks
        refused = np.union1d(longer, shorter)
        remedy = "Fill every gap with NA and quote text that holds spaces, or save the file as CSV."
    else:
        refused = longer
        remedy = f"Name every column, and put quotes around a value that holds {grid.separator!r}."
    if len(refused):
        raise InputError(
            f"{source}, line {grid.lines[refused[0]]} has {grid.widths[refused[0]]} values, "
            f"but the header on line {grid.lines[header_row]} has {width}. {remedy}"
        )
    if not len(shorter):
        return header, []
    note = f"Fewer values than the header on {at_lines(grid.lines[shorter])}: the last columns were read as gaps."
    return header, [note]


def _has_row_labels(grid: Grid, body: RowIndices) -> bool:
    """Whether the first column numbers or names the rows, as R's write.table has it."""
    cells = grid.cells(0, body)
    labels = cells.to_pylist()
    if labels == [str(number) for number in range(1, len(body) + 1)]:
        return True
    if grid.separator == ",":  # where a decimal comma is the likelier cause of an extra value
        return False
    return len(set(labels)) == len(labels) and not matches(cells, HAS_NUMBER).any()
