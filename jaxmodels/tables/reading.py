"""Files and data frames to tables."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from jaxmodels.errors import InputError, listing
from jaxmodels.names import loose
from jaxmodels.tables.body import align_header, find_body
from jaxmodels.tables.cells import Columns, as_text
from jaxmodels.tables.delimited import split_text
from jaxmodels.tables.files import decode, read_bytes, read_text
from jaxmodels.tables.grid import Grid, Rows, at_lines, check_size, matches, stripped
from jaxmodels.tables.layout import Shape, find_header
from jaxmodels.tables.numerals import Decimal
from jaxmodels.tables.table import Table
from jaxmodels.tables.workbook import Workbook, cell_text, is_workbook, read_sheets

__all__ = ["from_frame", "read_sheets", "read_table", "read_text"]


def read_table(
    path: Path, sheet: str | None = None, wanted: Collection[str] = (), decimal: Decimal | None = None
) -> Table:
    """The table in a text file, a workbook or a Parquet file.

    `wanted` names the columns that the caller needs; they help to find the sheet and the header.
    """
    data, source = read_bytes(path), path.name
    if is_workbook(data):
        return _from_workbook(Workbook(data, source), sheet, wanted, decimal)
    if sheet not in (None, "1"):
        raise InputError(f"{source} is not a workbook, so it has no sheet {sheet!r}. Leave out --sheet.")
    if data.startswith(b"PAR1") and b"\0" in data[:4096]:
        return from_frame(_read_parquet(data, source), source, decimal)
    text = decode(data, source)
    del data  # a large file is otherwise held three times over
    grid = split_text(text, source, wanted)
    del text
    return _from_grid(grid, source, wanted, decimal)


def from_frame(frame: pd.DataFrame, source: str = "the data", decimal: Decimal | None = None) -> Table:
    """A table from a data frame. Booleans become 0 and 1, categoricals and dates text; lines count from 1."""
    check_size(*frame.shape, source)
    if frame.empty:
        raise InputError(f"{source} has no {'columns' if len(frame) else 'rows'}. Give a table with data in it.")
    names, notes = _unique_names(" ".join(map(str, name)) if isinstance(name, tuple) else str(name) for name in frame)
    written = frame.set_axis(names, axis="columns").reset_index(drop=True)
    lines = np.arange(1, len(frame) + 1)
    is_numeric = np.array([dtype.kind in "biuf" for dtype in written.dtypes])
    values = written.loc[:, is_numeric].to_numpy(dtype=np.float64, na_value=np.nan, copy=True)
    if (infinite := np.isinf(values)).any():
        values[infinite] = np.nan
        notes.append(f"Infinite values read as gaps: {at_lines(lines[infinite.any(axis=1)])}.")
    typed = pd.DataFrame(values, columns=written.columns[is_numeric], copy=False)
    columns = Columns(source, lines, decimal=decimal)
    if not is_numeric.all():
        cells = {name: _cells(written[name]) for name in written.columns[~is_numeric]}
        labels = [name for name in cells if isinstance(written[name].dtype, pd.CategoricalDtype)]
        typed = pd.concat([typed, pd.DataFrame(columns.read(cells, labels), copy=False)], axis="columns")[names]
    return Table(source, typed, lines, lambda: written, columns.units, (*notes, *columns.notes), columns.non_numbers)


def _cells(column: pd.Series) -> pa.Array:
    if column.dtype == object or isinstance(column.dtype, pd.CategoricalDtype):
        column = column.astype(object).map(cell_text, na_action="ignore")
    return stripped(pc.cast(pa.array(column.astype("string[pyarrow]")), pa.string()).fill_null(""))


def _read_parquet(data: bytes, source: str) -> pd.DataFrame:
    import pyarrow.parquet  # slow to import, and seldom needed

    try:
        file = pyarrow.parquet.ParquetFile(pa.BufferReader(data))
        check_size(file.metadata.num_rows, file.metadata.num_columns, source)
        frame: pd.DataFrame = file.read().to_pandas()
    except (pa.ArrowException, OSError):
        raise InputError(f"{source} is a damaged Parquet file. Write it again.") from None
    return frame.reset_index(allow_duplicates=True) if any(frame.index.names) else frame


def _from_workbook(book: Workbook, sheet: str | None, wanted: Collection[str], decimal: Decimal | None) -> Table:
    def read(name: str) -> Table:
        source = f"{book.source} (sheet {name!r})" if len(book.names) > 1 else book.source
        return _from_grid(grids.get(name) or book.grid(name), source, wanted, decimal)

    grids: dict[str, Grid] = {}
    if sheet is not None:
        return read(book.find(sheet))
    grids = {name: book.grid(name) for name in book.visible or book.names}
    fits = {name: _fit(grid, wanted) for name, grid in grids.items() if len(grid.filled_rows())}
    if not fits:
        raise InputError(f"{book.source} is empty. Save it again with the table in it.")
    best, *others = (name for name, fit in fits.items() if fit == max(fits.values()))
    table = read(best)
    if not others:
        return table
    note = f"Read sheet {best!r}; --sheet chooses another: {listing(map(repr, others))}."
    return replace(table, notes=(note, *table.notes))


def _fit(grid: Grid, wanted: Collection[str]) -> tuple[int, bool]:
    """How many wanted columns a sheet has, and whether it looks like a table and not a page of notes."""
    rows = grid.filled_rows()
    shape = Shape.of(grid, rows)
    with suppress(InputError):
        header = find_header(grid, rows, shape, wanted, "")
        found = set(map(loose, header.names)) & set(map(loose, wanted))
        return len(found), bool(shape.numeric) and len(rows) > header.body_at
    return 0, False


def _from_grid(grid: Grid, source: str, wanted: Collection[str], decimal: Decimal | None) -> Table:
    rows = grid.filled_rows()
    if not len(rows):
        raise InputError(f"{source} is empty. Save it again with the table in it.")
    shape = Shape.of(grid, rows)
    header = find_header(grid, rows, shape, wanted, source)
    body, notes = find_body(grid, rows, shape, header)
    if not len(body):
        raise InputError(f"{source} has a header on line {grid.lines[rows[header.at]]} but no data. Add rows under it.")
    header, alignment_notes = align_header(grid, rows, body, header, source)
    kept, index_notes = _named_or_filled(grid, body, header.names)
    check_size(len(body), len(kept), source)
    names, name_notes = _unique_names(header.names[at] for at in kept)
    cells = {name: grid.cells(at, body) for name, at in zip(names, kept, strict=True)}
    units = {name: header.units[at] for name, at in zip(names, kept, strict=True) if header.units[at]}
    columns = Columns(source, grid.lines[body], grid.separator, decimal)
    return Table(
        source,
        pd.DataFrame(columns.read(cells)),
        columns.lines,
        lambda: pd.DataFrame({name: as_text(column) for name, column in cells.items()}, copy=False),
        columns.units | units,
        (*notes, *alignment_notes, *index_notes, *name_notes, *columns.notes),
        columns.non_numbers,
    )


def _named_or_filled(grid: Grid, body: Rows, names: Sequence[str]) -> tuple[list[int], list[str]]:
    """The columns to keep: not the empty ones without a name, nor the row numbers that pandas and R write."""
    kept = [at for at, name in enumerate(names) if name or any(grid.cells(at, body).unique().to_pylist())]
    if len(kept) > 1 and re.fullmatch(r"(Unnamed: 0)?", names[kept[0]]):
        first = grid.cells(kept[0], body)
        if matches(first, r"\d+").all() and len(first.unique()) == len(first):
            return kept[1:], ["Skipped the first column: it has no name and numbers the rows."]
    return kept, []


def _unique_names(written: Iterable[str]) -> tuple[list[str], list[str]]:
    tidy = [" ".join(name.split()) for name in written]
    taken, seen = set(tidy), Counter[str]()
    names, changed = [], []
    for position, original in enumerate(tidy, start=1):
        name = stem = original or f"column {position}"
        seen[stem] += 1
        while name in taken and (name != original or seen[stem] > 1):
            seen[stem] += name != stem or not original
            name = f"{stem} ({seen[stem]})"
        taken.add(name)
        names.append(name)
        if name != original:
            changed.append(repr(name))
    return names, [f"Columns with no name or a repeated one are called {listing(changed)}."] if changed else []
