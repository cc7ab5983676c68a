"""A table from whatever a caller has: a data frame or a file."""

from collections.abc import Collection
from pathlib import Path

import pandas as pd

from jaxmodels.errors import InputError
from jaxmodels.settings import TableFile, TableSpec
from jaxmodels.tables.reading import from_frame, read_table
from jaxmodels.tables.table import Table

TableSource = pd.DataFrame | str | Path


def load_table(data: TableSource, how: TableFile, wanted: Collection[str] = (), labels: Collection[str] = ()) -> Table:
    if isinstance(data, pd.DataFrame):
        return from_frame(data, decimal=how.decimal, labels=labels)
    return read_table(Path(data).expanduser(), how.sheet, wanted, how.decimal, labels)


def table_of(
    spec: TableSpec, frame: pd.DataFrame | None, wanted: Collection[str] = (), labels: Collection[str] = ()
) -> Table:
    """The table that a spec names, or the data frame that was given in its place."""
    if frame is None and not spec.data:
        raise InputError('No table is named. In a sweep file, add a line such as data = "measurements.csv".')
    return load_table(spec.data if frame is None else frame, spec, wanted, labels)
