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

ALIGNED = "  "  # tabs, or two or more spaces
SPACES = " "  # any run of spaces
ONE_COLUMN = "\x1f"  # a separator that no text holds
_SEPARATORS = ("\t", ";", "|", ",", SPACES, ALIGNED, ONE_COLUMN)  # ties go to the earlier
_BLANKS = (SPACES, ALIGNED)
_MARKUP_STARTS = ("<?xml", "<!doctype", "<html", "<table", '{"', "[{", "{\n", "[\n")
_MARKUP_WITHIN = 100  # characters

# The sample on which a separator is tried. Where lines are very long, it grows to hold a dozen.
_SAMPLE_CHARACTERS, _SAMPLE_LONG_LINES, _SAMPLE_ROWS = 40_000, 12, 150
_SEPARATOR_WITHIN = 200_000  # characters
_JUDGED_ROWS, _JUDGED_COLUMNS = 10, 20  # the last rows of the sample, where data are likeliest
_HEADER_ROWS = 3  # group names, names and units

# What each sign of a table adds to a separator's score. Whole numbers count most: a wrong one splits or joins them.
_NUMBERS_WEIGHT, _EVEN_WEIGHT, _HEADER_WEIGHT, _SPLIT_WEIGHT, _WANTED_WEIGHT = 0.7, 0.6, 0.6, 0.5, 0.5
_ONE_COLUMN_SCORE = 1.2  # just above rows that are all split evenly, but have no header
_BLANKS_DOUBT, _BLANKS_WITHOUT_NUMBERS_DOUBT = 0.1, 0.7  # spaces also occur inside names
_NO_TABLE = -1.0

_BULK_CHARACTERS = 200_000  # from here on, Arrow's reader is worth its setting up
_BULK_BLOCK_BYTES = 1 << 26  # few and large, since each becomes a chunk of every column
_BULK_EXTRA_COLUMNS = 100  # beyond twice the usual width, since one long row widens them all


def split_text(text: str, source: str, wanted: Collection[str] = ()) -> Grid:
    """The cells of delimited or space-aligned text."""
    if text[:_MARKUP_WITHIN].lstrip().lower().startswith(_MARKUP_STARTS):
        raise InputError(f"{source} holds HTML, XML or JSON, not a table. Save it as CSV or .xlsx.")
    if declared := re.match(r'(?i)"?sep=(.)"?[,;\t ]*(?=\n)', text):  # as Excel allows
        separator = declared[1]
        text = text[declared.end() :]
    else:
        separator = _find_separator(text, wanted)
    sample = _sample(text, separator)
    width = Counter(map(len, sample)).most_common(1)[0][0] if sample else 1
    line_count = text.count("\n")
    if not text.endswith("\n"):
        line_count += 1
    check_size(line_count - LAYOUT_ROWS, width, source)
    if len(text) > _BULK_CHARACTERS and (grid := _split_in_bulk(text, separator, width, line_count)):
        return grid
    return _split_by_record(text, separator, width, source)


def _split_by_record(text: str, separator: str, width: int, source: str) -> Grid:
    rows, lines = [], []
    for line, row in _records(text, separator):
        if any("\n" in cell and _swallows_rows(cell, separator, width) for cell in row):
            raise InputError(f'{source}, line {line}: a quotation mark (") is never closed. Close or remove it.')
        rows.append(row)
        lines.append(line)
    if separator in _BLANKS:
        _place_short_headings(rows, lines, text, separator)
    check_size(len(rows) - LAYOUT_ROWS, max(map(len, rows), default=0), source)
    return Grid.from_rows(rows, np.array(lines, dtype=np.int64), separator)


def _place_short_headings(rows: list[list[str]], lines: list[int], text: str, separator: str) -> None:
    """In aligned text, put each word of a short row, such as one of units, under the name that it stands under."""
    written = text.split("\n", LAYOUT_ROWS)
    cell = re.compile(r"\S+" if separator == SPACES else r"\S+(?: \S+)*")
    for at in range(1, np.searchsorted(lines, LAYOUT_ROWS)):
        row, above, line = rows[at], rows[at - 1], written[lines[at] - 1].expandtabs().rstrip()
        if not 0 < len(row) < len(above) or "  " not in line or any(map(NUMBER_LIKE.fullmatch, row + above)):
            continue
        names = [found.span() for found in cell.finditer(written[lines[at - 1] - 1].expandtabs())]
        words = [found.span() for found in cell.finditer(line)]
        places = [int(np.argmax([min(b, end) - max(a, start) for a, b in names])) for start, end in words]
        if len(names) == len(above) and len(set(places)) == len(places) == len(row):
            placed = dict(zip(places, row, strict=True))
            rows[at] = [placed.get(column, "") for column in range(len(above))]


def _swallows_rows(cell: str, separator: str, width: int) -> bool:
    """Whether a quoted cell is really the rows that follow a stray quotation mark."""
    later = [line for line in cell.split("\n")[1:] if line]
    if width <= 1 or not any(re.search(r"\d", line) for line in later):
        return False
    like_rows = sum(line.count(separator[0]) == width - 1 for line in later)
    fewest = 1 if cell.endswith("\n") else 2  # one such line may be chance, unless the cell runs to the file's end
    return like_rows >= fewest and 2 * like_rows > len(later)


def _records(text: str, separator: str) -> Iterator[tuple[int, list[str]]]:
    """Each record with the line it starts on."""
    if separator in _BLANKS:
        text = re.sub(r"(?m)^[ \t]+|[ \t]+$|(?<=^#)[ \t]+", "", text)  # at a line's ends, and after its #
    if separator == ALIGNED:
        text = re.sub(r"[ \t]{2,}|\t", "\t", text)
        separator = "\t"
    elif separator == SPACES:
        text = text.replace("\t", " ")
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    line = 1
    for row in reader:
        yield line, row
        line = reader.line_num + 1


def _sample(text: str, separator: str) -> list[list[str]]:
    """The first records that hold anything, without comments. The last comment above them may be their header."""
    line_length = text.find("\n", _SAMPLE_CHARACTERS) - text.rfind("\n", 0, _SAMPLE_CHARACTERS)
    head = text[: max(_SAMPLE_CHARACTERS, _SAMPLE_LONG_LINES * line_length)]
    rows = (row for _, row in _records(head, separator) if any(row))
    first = list(islice(rows, _SAMPLE_ROWS))
    start = next((at for at, row in enumerate(first) if not is_comment(row[0])), 0)
    header = [row for row in first[max(start - 1, 0) : start] if len(row) == len(first[start]) > 1]
    return header + [row for row in first if not is_comment(row[0])]


def _find_separator(text: str, wanted: Collection[str]) -> str:
    """The separator that gives even rows, whole numbers, a header and the wanted names."""
    names = {loose(name) for name in wanted}
    head = text[:_SEPARATOR_WITHIN]
    possible = [each for each in _SEPARATORS if each in (*_BLANKS, ONE_COLUMN) or each in head]
    return max(possible, key=lambda separator: _score(_sample(text, separator), separator, names))


def _score(rows: list[list[str]], separator: str, names: set[str]) -> float:
    if not rows:  # nothing but this separator
        return np.inf
    rows_of_width = Counter(len(row) for row in rows if len(row) > 1 or separator == ONE_COLUMN)
    if not rows_of_width:
        return _NO_TABLE
    width = max(rows_of_width, key=lambda width: (rows_of_width[width], width))
    start = next(index for index, row in enumerate(rows) if len(row) == width)

    numbers = _share_in_numbers(rows[-_JUDGED_ROWS:])
    has_wanted = bool(names) and any(loose(cell) in names for row in rows[: start + _HEADER_ROWS] for cell in row)
    wanted_score = _WANTED_WEIGHT if has_wanted else 0.0
    if separator == ONE_COLUMN:
        return _ONE_COLUMN_SCORE + _NUMBERS_WEIGHT * numbers + wanted_score
    if rows_of_width[width] == 1 and len(rows) > 2 and not numbers:
        return _NO_TABLE

    even = rows_of_width[width] / (len(rows) - start)
    split = rows_of_width.total() / len(rows)
    header_score = _HEADER_WEIGHT if any(_may_name(row, width) for row in rows[: start + 1]) else 0.0
    score = _EVEN_WEIGHT * even + _SPLIT_WEIGHT * split + _NUMBERS_WEIGHT * numbers + header_score + wanted_score
    if separator in _BLANKS:
        score -= _BLANKS_DOUBT if numbers else _BLANKS_DOUBT + _BLANKS_WITHOUT_NUMBERS_DOUBT
    return score


def _share_in_numbers(rows: list[list[str]]) -> float:
    """The share of the characters that are in cells that read as numbers."""
    cells = [cell for row in rows for cell in row[:_JUDGED_COLUMNS]]
    in_numbers = sum(len(cell) for cell in cells if NUMBER_LIKE.fullmatch(cell.strip()))
    return in_numbers / max(sum(map(len, cells)), 1)


def _may_name(row: list[str], width: int) -> bool:
    """Whether a row has a letter, and a cell for every column but perhaps the first."""
    return len(row) >= max(width - 1, 2) and bool(re.search(r"[^\W\d]", "".join(row)))


def _split_in_bulk(text: str, separator: str, width: int, line_count: int) -> Grid | None:
    """What `_split_by_record` gives, many times faster; None for text that only it reads."""
    if separator in _BLANKS or not separator.isascii():
        return None
    if '"' in text and f'{separator} "' in text:  # Arrow sees no quote after a space
        return None
    try:
        columns, uneven = _read_with_arrow(text, separator, width)
    except pa.ArrowInvalid:
        return None
    if len(columns[0]) + len(uneven) != line_count:  # a cell spans lines
        return None
    widths = np.full(line_count, width)
    if uneven:
        widths[list(uneven)] = [len(row) for row in uneven.values()]
        if widths.max() > 2 * width + _BULK_EXTRA_COLUMNS:
            return None
        _insert_uneven(columns, uneven, widths.max())
    for index, column in enumerate(columns):  # in place, so that the table is never held twice
        columns[index] = stripped(column)
    return Grid(columns, np.arange(1, line_count + 1), widths, separator)


def _read_with_arrow(text: str, separator: str, width: int) -> tuple[list[pa.ChunkedArray], dict[int, list[str]]]:
    """The columns of the rows that have this width, and the other rows by their index."""
    uneven: dict[int, list[str]] = {}

    def keep_uneven(row: pyarrow.csv.InvalidRow) -> str:
        _, cells = next(_records(row.text, separator))
        uneven[row.number - 1] = cells
        return "skip"

    names = [str(column) for column in range(width)]
    table = pyarrow.csv.read_csv(
        pa.py_buffer(text.encode()),
        pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=_BULK_BLOCK_BYTES),
        pyarrow.csv.ParseOptions(
            delimiter=separator,
            newlines_in_values='"' in text,
            ignore_empty_lines=False,
            invalid_row_handler=keep_uneven,
        ),
        pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()), check_utf8=False),
    )
    return table.columns, uneven


def _insert_uneven(columns: list[pa.ChunkedArray], uneven: dict[int, list[str]], width: int) -> None:
    """Put rows back at their indices, adding columns up to `width`."""
    even_count = len(columns[0])
    empty = pa.chunked_array([pa.repeat("", even_count)])
    columns += [empty] * (width - len(columns))
    is_uneven = np.isin(np.arange(even_count + len(uneven)), list(uneven))
    even_first = np.argsort(is_uneven, kind="stable")
    as_in_file = np.argsort(even_first)
    for index, column in enumerate(columns):
        rest = pa.array([row[index] if index < len(row) else "" for row in uneven.values()], "string")
        columns[index] = pa.chunked_array([*column.chunks, rest]).take(as_in_file)
