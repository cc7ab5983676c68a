"""Tables as CSV in which users' text stays text."""

import pandas as pd

# What a spreadsheet would run. A signed number, with or without a unit, and a lone sign are left alone.
FORMULA = r"^(=.|@.|[+-].*[A-Za-z_.]\(|[+-][^\d\s.,+-]|[+-][\d.,]+[-+*/^&|]\S)"


def to_csv(frame: pd.DataFrame, header: bool = True) -> str:
    """Ten significant digits, `true` and `false`, and an apostrophe before text that looks like a formula."""
    columns = {position: _spelled(frame.iloc[:, position]) for position in range(frame.shape[1])}
    names = _spelled(pd.Series(frame.columns, dtype="str")).tolist()
    return pd.DataFrame(columns).to_csv(
        index=False, header=names if header else False, float_format="%.10g", lineterminator="\n"
    )


def _spelled(column: pd.Series) -> pd.Series:
    if column.dtype == bool:
        return column.map({True: "true", False: "false"})
    if column.dtype.kind in "fiuM":
        return column
    text = column.astype("str")
    return text.mask(text.str.match(FORMULA), "'" + text)
