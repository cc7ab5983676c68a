"""Files and data frames to tables."""

from collections.abc import Collection
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd

from jaxmodels.tables.table import Table


def read_table(
    path: Path, sheet: str | None = None, wanted: Collection[str] = (), decimal: Literal[".", ","] | None = None
) -> Table:
    """The table in a CSV file."""
    frame = pd.read_csv(path, keep_default_na=False, na_values=["", "n.d."], float_precision="round_trip")
    return from_frame(frame, path.name)


def from_frame(frame: pd.DataFrame, source: str = "the data") -> Table:
    """A table from a caller's data frame."""
    written = frame.reset_index(drop=True).rename(columns=str)
    numeric = written.select_dtypes(["number", "bool"]).columns
    typed = written.astype({name: "float64" if name in numeric else "str" for name in written.columns})
    return Table(source, typed, np.arange(len(frame)) + 2, lambda: written)
