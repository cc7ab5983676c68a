"""A table from whatever a caller has: a data frame or a file."""

from collections.abc import Collection
from pathlib import Path

import pandas as pd

from jaxmodels.search.spec import TableFile
from jaxmodels.tables.reading import from_frame, read_table
from jaxmodels.tables.table import Table


def load_table(data: pd.DataFrame | str | Path, how: TableFile, wanted: Collection[str] = ()) -> Table:
    if isinstance(data, pd.DataFrame):
        return from_frame(data, decimal=how.decimal)
    return read_table(Path(data).expanduser(), how.sheet, wanted, how.decimal)
