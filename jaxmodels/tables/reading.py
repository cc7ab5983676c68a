"""Files and data frames to tables."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from jaxmodels.errors import InputError, listing
from jaxmodels.keywords import described_by
from jaxmodels.names import loose
from jaxmodels.settings import TableFile
from jaxmodels.tables.body import align_header, find_body
from jaxmodels.tables.cells import ColumnReader, as_text
from jaxmodels.tables.delimited import split_text
from jaxmodels.tables.files import decode, is_parquet, read_bytes
from jaxmodels.tables.grid import Grid, RowIndices, at_lines, check_size, matches, stripped
from jaxmodels.tables.header import find_header
from jaxmodels.tables.numerals import DecimalMark
from jaxmodels.tables.outline import Outline
from jaxmodels.tables.table import Table
from jaxmodels.tables.workbook import Workbook, cell_text, is_workbook

__all__ = ["from_frame", "from_lines", "read_table"]


class Hints(NamedTuple):
    """What the caller knows about a table."""

    wanted: Collection[str] = ()
    decimal: DecimalMark | None = None
    labels: Collection[str] = ()

    def labels_among(self, names: Iterable[str]) -> list[str]:
        asked = set(map(loose, self.labels))
        return [name for name in names if loose(name) in asked]


@described_by(TableFile)
def read_table(
    path: Path,
    sheet: str | None = None,
    wanted: Collection[str] = (),
    decimal: DecimalMark | None = None,
    labels: Collection[str] = (),
) -> Table:
    """The table in a text file, a workbook or a Parquet file.

    Args:
        path: The file.
        wanted: The columns that the caller needs. They help to find the sheet and the header.
        labels: Columns that are text even if they look like numbers.
    """
    data, source, hints = read_bytes(path), path.name, Hints(wanted, decimal, labels)
    if is_workbook(data):
        return _from_workbook(Workbook(data, source), sheet, hints)
    if sheet not in (None, "1"):
        raise InputError(f"{source} is not a workbook, so it has no sheet {sheet!r}. Leave out --sheet.")
    if is_parquet(data):
        return from_frame(_read_parquet(data, source), source, decimal, labels)
    text = decode(data, source)
    del data  # a large file is otherwise held three times over
    grid = split_text(text, source, wanted)
    del text
    return _from_grid(grid, source, hints)


def from_lines(lines: Sequence[str], among: range, source: str, decimal: DecimalMark | None = None) -> Table:
    """The table in some of a file's lines, which keep their numbers."""
    if not any(line.strip() for line in lines[among.start : among.stop]):
        raise InputError(f"{source} is empty. Save it again with the table in it.")
    grid = split_text("\n".join(lines[among.start : among.stop]) + "\n", source)
    return _from_grid(replace(grid, lines=grid.lines + among.start), source, Hints(decimal=decimal))


def from_frame(
    frame: pd.DataFrame, source: str = "the data", decimal: DecimalMark | None = None, labels: Collection[str] = ()
) -> Table:
    """A table from a data frame. Booleans become 0 and 1, categoricals and dates text; lines count from 1."""
    check_size(*frame.shape, source)
    if frame.empty:
        raise InputError(f"{source} has no {'columns' if len(frame) else 'rows'}. Give a table with data in it.")
    names, notes = _unique_names(map(_flat_name, frame))
    written = frame.set_axis(names, axis="columns").reset_index(drop=True)
    lines = np.arange(1, len(frame) + 1)

    is_numeric = np.array([dtype.kind in "biuf" for dtype in written.dtypes])
    values = written.loc[:, is_numeric].to_numpy(dtype=np.float64, na_value=np.nan, copy=True)
    is_infinite = np.isinf(values)
    if is_infinite.any():
        values[is_infinite] = np.nan
        notes.append(f"Infinite values read as gaps: {at_lines(lines[is_infinite.any(axis=1)])}.")
    reader = ColumnReader(source, lines, decimal=decimal)
    for place, name in enumerate(written.columns[is_numeric]):
        values[:, place] = reader.without_sentinels(name, values[:, place])
    typed = pd.DataFrame(values, columns=written.columns[is_numeric], copy=False)

    if not is_numeric.all():
        cells = {name: _cells(written[name]) for name in written.columns[~is_numeric]}
        categorical = [name for name in cells if isinstance(written[name].dtype, pd.CategoricalDtype)]
        others = pd.DataFrame(reader.read(cells, [*categorical, *Hints(labels=labels).labels_among(cells)]), copy=False)
        typed = pd.concat([typed, others], axis="columns")[names]
    return Table(
        source=source,
        frame=typed,
        lines=lines,
        load_written=lambda: written,
        units=reader.units,
        notes=(*notes, *reader.notes),
        non_numbers=reader.non_numbers,
        halved=reader.halved,
    )


def _flat_name(name: object) -> str:
    return " ".join(map(str, name)) if isinstance(name, tuple) else str(name)


def _cells(column: pd.Series) -> pa.Array:
    if column.dtype == object or isinstance(column.dtype, pd.CategoricalDtype):
        column = column.astype(object).map(cell_text, na_action="ignore")
    text = pc.cast(pa.array(column.astype("string[pyarrow]")), pa.string())
    return stripped(text.fill_null(""))


def _read_parquet(data: bytes, source: str) -> pd.DataFrame:
    import pyarrow.parquet  # slow to import, and seldom needed

    try:
        file = pyarrow.parquet.ParquetFile(pa.BufferReader(data))
        check_size(file.metadata.num_rows, file.metadata.num_columns, source)
        frame: pd.DataFrame = file.read().to_pandas()
    except (pa.ArrowException, OSError):
        raise InputError(f"{source} is a damaged Parquet file. Write it again.") from None
    has_named_index = any(frame.index.names)
    return frame.reset_index(allow_duplicates=True) if has_named_index else frame


def _from_workbook(book: Workbook, sheet: str | None, hints: Hints) -> Table:
    def read(name: str, grid: Grid) -> Table:
        source = f"{book.source} (sheet {name!r})" if len(book.names) > 1 else book.source
        return _from_grid(grid, source, hints)

    if sheet is not None:
        name = book.find(sheet)
        return read(name, book.grid(name))
    grids = {name: book.grid(name) for name in book.visible or book.names}
    ranks = {name: _rank_sheet(grid, hints.wanted) for name, grid in grids.items() if len(grid.filled_rows())}
    if not ranks:
        raise InputError(f"{book.source} is empty. Save it again with the table in it.")
    highest = max(ranks.values())
    best, *as_good = (name for name, rank in ranks.items() if rank == highest)
    table = read(best, grids[best])
    if not as_good:
        return table
    note = f"Read sheet {best!r}; --sheet chooses another: {listing(map(repr, as_good))}."
    return replace(table, notes=(note, *table.notes))


class _SheetRank(NamedTuple):
    wanted_columns: int
    has_numbers: bool  # under its header, unlike a page of notes


def _rank_sheet(grid: Grid, wanted: Collection[str]) -> _SheetRank:
    rows = grid.filled_rows()
    outline = Outline.of(grid, rows)
    try:
        header = find_header(grid, rows, outline, wanted, source="")
    except InputError:
        return _SheetRank(wanted_columns=0, has_numbers=False)
    found = set(map(loose, header.names)) & set(map(loose, wanted))
    return _SheetRank(wanted_columns=len(found), has_numbers=bool(outline.numeric) and len(rows) > header.body_at)


def _from_grid(grid: Grid, source: str, hints: Hints) -> Table:
    rows = grid.filled_rows()
    if not len(rows):
        raise InputError(f"{source} is empty. Save it again with the table in it.")
    outline = Outline.of(grid, rows)
    header = find_header(grid, rows, outline, hints.wanted, source)
    body, body_notes = find_body(grid, rows, outline, header)
    if not len(body):
        raise InputError(f"{source} has a header on line {grid.lines[rows[header.at]]} but no data. Add rows under it.")
    header, alignment_notes = align_header(grid, rows, body, header, source)

    kept, index_notes = _columns_to_keep(grid, body, header.names)
    check_size(len(body), len(kept), source)
    names, name_notes = _unique_names(header.names[column] for column in kept)
    columns = dict(zip(names, kept, strict=True))
    cells = {name: grid.cells(column, body) for name, column in columns.items()}
    header_units = {name: header.units[column] for name, column in columns.items() if header.units[column]}

    reader = ColumnReader(source, grid.lines[body], grid.separator, hints.decimal, header_units)
    frame = pd.DataFrame(reader.read(cells, hints.labels_among(cells)))
    return Table(
        source=source,
        frame=frame,
        lines=reader.lines,
        load_written=lambda: pd.DataFrame({name: as_text(column) for name, column in cells.items()}, copy=False),
        units=reader.units,
        full_names={name: header.full_names[column] for name, column in columns.items()},
        notes=(*body_notes, *alignment_notes, *index_notes, *name_notes, *reader.notes),
        non_numbers=reader.non_numbers,
        halved=reader.halved,
    )


def _columns_to_keep(grid: Grid, body: RowIndices, names: Sequence[str]) -> tuple[list[int], list[str]]:
    """Not the empty ones without a name, nor the row numbers that pandas and R write. Also gives notes."""
    kept = [column for column, name in enumerate(names) if name or any(grid.cells(column, body).unique().to_pylist())]
    if len(kept) > 1 and re.fullmatch(r"(Unnamed: 0)?", names[kept[0]]):
        first = grid.cells(kept[0], body)
        if matches(first, r"\d+").all() and len(first.unique()) == len(first):
            return kept[1:], ["Skipped the first column: it has no name and numbers the rows."]
    return kept, []


def _unique_names(written: Iterable[str]) -> tuple[list[str], list[str]]:
    """Names such as `hold (2)` and `column 3`, which never displace one that the user wrote. Also gives notes."""
    tidy = [" ".join(name.split()) for name in written]
    taken = set(tidy)
    copies = Counter[str]()
    names, changed = [], []
    for position, original in enumerate(tidy, start=1):
        stem = original or f"column {position}"
        copies[stem] += 1
        if original and copies[stem] == 1:
            names.append(original)
            continue
        name = f"{stem} ({copies[stem]})" if original else stem
        while name in taken:
            copies[stem] += 1
            name = f"{stem} ({copies[stem]})"
        taken.add(name)
        names.append(name)
        changed.append(repr(name))
    notes = [f"Columns with no name or a repeated one are called {listing(changed)}."] if changed else []
    return names, notes
