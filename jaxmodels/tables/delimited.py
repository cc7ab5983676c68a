"""Text to a grid: find the separator, then split."""

import csv
import io
import re
from collections import Counter
from collections.abc import Collection, Iterator
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.csv

from jaxmodels.errors import InputError
from jaxmodels.names import loose
from jaxmodels.tables.grid import LAYOUT_ROWS, Grid, check_size, stripped
from jaxmodels.tables.spellings import NUMBER_LIKE, is_comment

ALIGNED, SPACES, ONE_COLUMN = "  ", " ", "\x1f"
_SEPARATORS = ("\t", ";", "|", ",", SPACES, ALIGNED)  # ties go to the earlier
_RUNS = {SPACES: r"[ \t]+", ALIGNED: r"[ \t]{2,}|\t"}
_BULK_CHARACTERS = 200_000


def split_text(text: str, source: str, wanted: Collection[str] = ()) -> Grid:
    """The cells of delimited or space-aligned text."""
    if text[:100].lstrip().lower().startswith(("<?xml", "<!doctype", "<html", "<table", '{"', "[{", "{\n", "[\n")):
        raise InputError(f"{source} holds HTML, XML or JSON, not a table. Save it as CSV or .xlsx.")
    if declared := re.match(r'(?i)"?sep=(.)"?[,;\t ]*(?=\n)', text):
        separator, text = declared[1], text[declared.end() :]
    else:
        separator = _find_separator(text, wanted)
    sample = _sample(text, separator)
    width = Counter(map(len, sample)).most_common(1)[0][0] if sample else 1
    line_count = text.count("\n") + (not text.endswith("\n"))
    check_size(line_count - LAYOUT_ROWS, width, source)
    if len(text) > _BULK_CHARACTERS and (grid := _split_in_bulk(text, separator, width, line_count)):
        return grid
    rows, lines = [], []
    for line, row in _records(text, separator):
        if any(cell.count("\n") and _swallows_rows(cell, separator, width) for cell in row):
            raise InputError(f'{source}, line {line}: a quotation mark (") is never closed. Close or remove it.')
        rows.append(row)
        lines.append(line)
    check_size(len(rows) - LAYOUT_ROWS, max(map(len, rows), default=0), source)
    return Grid.from_rows(rows, np.array(lines, dtype=np.int64), separator)


def _swallows_rows(cell: str, separator: str, width: int) -> bool:
    """Whether a quoted cell is really the rows that follow a stray quotation mark."""
    later = [line for line in cell.split("\n")[1:] if line]
    return (
        width > 1
        and any(re.search(r"\d", line) for line in later)
        and sum(line.count(separator[0]) == width - 1 for line in later) > max(len(later) / 2, not cell.endswith("\n"))
    )


def _records(text: str, separator: str) -> Iterator[tuple[int, list[str]]]:
    """Each record with the line it starts on."""
    if separator in _RUNS:
        text = re.sub(r"(?m)^[ \t]+|[ \t]+$|(?<=^#)[ \t]+", "", text)
    if separator == ALIGNED:
        text = re.sub(_RUNS[ALIGNED], "\t", text)
    elif separator == SPACES:
        text = text.replace("\t", " ")
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))
    reader = csv.reader(io.StringIO(text), delimiter="\t" if separator == ALIGNED else separator, skipinitialspace=True)
    line = 1
    for row in reader:
        yield line, row
        line = reader.line_num + 1


def _sample(text: str, separator: str) -> list[list[str]]:
    """The first records that hold anything, without comments."""
    head = text[: max(40_000, 12 * text.find("\n", 40_000) - 12 * text.rfind("\n", 0, 40_000))]
    rows = (row for _, row in _records(head, separator) if any(row))
    return [row for row in islice(rows, 150) if not is_comment(row[0])]


def _find_separator(text: str, wanted: Collection[str]) -> str:
    """The separator that gives even rows, whole numbers, a header and the wanted names."""
    names = {loose(name) for name in wanted}
    scores = {}
    for separator in (*_SEPARATORS, ONE_COLUMN):
        if separator in (ONE_COLUMN, *_RUNS) or separator in text[:200_000]:
            scores[separator] = _score(_sample(text, separator), separator, names)
    return max(scores, key=scores.__getitem__)


def _score(rows: list[list[str]], separator: str, names: set[str]) -> float:
    if not rows:  # nothing but this separator
        return np.inf
    counts = Counter(len(row) for row in rows if len(row) > 1 or separator == ONE_COLUMN)
    if not counts:
        return -1.0
    width = max(counts, key=lambda width: (counts[width], width))
    start = next(index for index, row in enumerate(rows) if len(row) == width)
    even = sum(len(row) == width for row in rows[start:]) / (len(rows) - start)
    reach = sum(counts.values()) / len(rows)
    numeric = [[bool(NUMBER_LIKE.fullmatch(cell.strip())) for cell in row[:20]] for row in rows[-10:]]
    sizes = [[len(cell) for cell in row[:20]] for row in rows[-10:]]
    numbers = sum(np.dot(flags, size) for flags, size in zip(numeric, sizes, strict=True)) / max(
        sum(map(sum, sizes)), 1
    )
    named = any(loose(cell) in names for row in rows[: start + 3] for cell in row) if names else False
    headed = any(len(row) >= max(width - 1, 2) and re.search(r"[^\W\d]", "".join(row)) for row in rows[: start + 1])
    if separator == ONE_COLUMN:
        return 1.2 + 0.7 * float(numbers) + named / 2
    if counts[width] < 2 < len(rows) and not numbers:
        return -1.0
    # Spaces also occur inside names, so they need numbers to be believed.
    doubt = 0.7 * (numbers == 0) + 0.1 if separator in _RUNS else 0.0
    return float(0.6 * even + 0.5 * reach + 0.7 * numbers + 0.6 * headed + named / 2 - doubt)


def _split_in_bulk(text: str, separator: str, width: int, line_count: int) -> Grid | None:
    """What `_records` gives, many times faster; None for text that only `_records` reads."""
    if separator in _RUNS or not separator.isascii() or ('"' in text and f'{separator} "' in text):
        return None
    uneven: dict[int, list[str]] = {}

    def keep_uneven(row: pyarrow.csv.InvalidRow) -> str:
        uneven[row.number - 1] = next(_records(row.text, separator))[1]
        return "skip"

    names = [str(column) for column in range(width)]
    try:
        table = pyarrow.csv.read_csv(
            pa.py_buffer(text.encode()),
            pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=1 << 26),
            pyarrow.csv.ParseOptions(
                delimiter=separator,
                newlines_in_values='"' in text,
                ignore_empty_lines=False,
                invalid_row_handler=keep_uneven,
            ),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()), check_utf8=False),
        )
    except pa.ArrowInvalid:
        return None
    if len(table) + len(uneven) != line_count:  # a cell spans lines
        return None
    columns = table.columns
    del table
    widths = np.full(line_count, width)
    if uneven:
        widths[list(uneven)] = [len(row) for row in uneven.values()]
        if widths.max() > 2 * width + 100:
            return None
        is_uneven = np.isin(np.arange(line_count), list(uneven))
        order = np.argsort(np.argsort(is_uneven, kind="stable"))
        columns += [pa.chunked_array([pa.repeat("", len(columns[0]))])] * (widths.max() - width)
    for index, column in enumerate(columns):
        if uneven:
            rest = pa.array([row[index] if index < len(row) else "" for row in uneven.values()], "string")
            column = pa.chunked_array([*column.chunks, rest]).take(order)
        columns[index] = stripped(column)
    return Grid(columns, np.arange(1, line_count + 1), widths, separator)
