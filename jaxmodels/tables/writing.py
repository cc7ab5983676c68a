"""Tables as CSV, Excel or Parquet, in which users' text stays text."""

import io
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from jaxmodels.errors import InputError

BINARY_ENDINGS = (".xlsx", ".parquet")
EVERY_DIGIT = 17
EXCEL_ROWS, EXCEL_COLUMNS = 1_048_576, 16_384
# What a spreadsheet would run. A signed number, with or without a unit, and a lone sign are left alone.
FORMULA = r"^(=.|@.|[+-].*[A-Za-z_.]\(|[+-][^\d\s.,+-]|[+-][\d.,]+[-+*/^&|]\S)"
GUARDED = r"^'([-+=@])"  # the apostrophe that `to_csv` puts before a formula


def to_csv(frame: pd.DataFrame, header: bool = True, digits: int = 10) -> str:
    """So many significant digits, `true` and `false`, and an apostrophe before text that looks like a formula."""
    columns = {position: _spelled(frame.iloc[:, position]) for position in range(frame.shape[1])}
    names = _spelled(pd.Series(frame.columns, dtype="str")).tolist()
    return pd.DataFrame(columns).to_csv(
        index=False, header=names if header else False, float_format=f"%.{digits}g", lineterminator="\n"
    )


def to_binary(frame: pd.DataFrame, ending: str) -> bytes:
    """A file of one of the `BINARY_ENDINGS`."""
    if ending == ".parquet":
        return frame.to_parquet(index=False)
    if len(frame) >= EXCEL_ROWS or frame.shape[1] > EXCEL_COLUMNS:
        raise InputError(f"A sheet holds {EXCEL_ROWS:,} rows and {EXCEL_COLUMNS:,} columns. Write .csv or .parquet.")
    buffer = io.BytesIO()
    text_stays_text = {"strings_to_formulas": False, "strings_to_urls": False}
    frame.to_excel(buffer, index=False, engine="xlsxwriter", engine_kwargs={"options": text_stays_text})
    return buffer.getvalue()


def from_csv(path: Path, text: Sequence[str] = ()) -> pd.DataFrame:
    """What `to_csv` wrote. The columns named in `text` stay text even if they look like numbers."""
    frame = pd.read_csv(path, keep_default_na=False, na_values=[""], dtype=dict.fromkeys(text, "str"))
    for name in frame.columns[frame.dtypes == "str"]:
        frame[name] = frame[name].str.replace(GUARDED, r"\1", regex=True)
    return frame.rename(columns=lambda name: re.sub(GUARDED, r"\1", name))


def records(frame: pd.DataFrame) -> list[Any]:
    """Rows for JSON, with null for gaps. pandas' own `to_json` would round small numbers to 0."""
    times = [name for name, dtype in frame.dtypes.items() if dtype.kind in "mM"]  # durations and dates
    spelled = frame.astype(dict.fromkeys(times, "str"))
    return spelled.astype(object).where(frame.notna(), None).to_dict("records")


def _spelled(column: pd.Series) -> pd.Series:
    if column.dtype == bool:
        return column.map({True: "true", False: "false"})
    if column.dtype.kind in "fiuM":  # numbers and dates
        return column
    text = column.astype("str")
    return text.mask(text.str.match(FORMULA), "'" + text)
