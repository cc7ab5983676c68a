"""A table's own columns, to be written again beside results. Nothing that was typed may be lost."""

import pandas as pd

from jaxmodels.tables.spellings import GROUP_SPACES, LOSSY_AS_A_NUMBER, PLAIN_NUMBER, TRUTH_VALUE
from jaxmodels.tables.suspects import CODE_NAME, IDENTIFIER
from jaxmodels.tables.table import Table

_LOCAL = rf"[-+−]?[\d.,{GROUP_SPACES}]+(?:[eE][-+]?\d+)?"  # with a decimal comma, or marks between thousands
_LOOKS_LIKE_A_CODE = rf"{LOSSY_AS_A_NUMBER}|\d+[eE]\d+"


class Echo:
    def __init__(self, table: Table, typed: bool) -> None:
        """`typed` is for a format that tells numbers from text."""
        self._table = table
        self._numeric = [str(name) for name in table.frame if table.frame[name].dtype == float]
        self._as_numbers = [name for name in self._numeric if typed and self._survives_as_numbers(name)]
        self._typed = typed

    def cells(self, rows: slice) -> pd.DataFrame:
        frame, written = self._table.frame[rows], self._table.written[rows]
        numbers = {name: frame[name] for name in self._as_numbers}
        spelled = {name: _plain(written[name], frame[name]) for name in self._numeric if name not in numbers}
        echoed = written.assign(**numbers, **spelled)
        return echoed.mask(echoed == "") if self._typed else echoed

    def _survives_as_numbers(self, name: str) -> bool:
        """Not with units, limits or words among them, nor if they are codes such as 007, or 1.10 beside 1.1."""
        written, numbers = self._table.written[name], self._table.frame[name]
        if written.dtype.kind in "biuf":
            return True
        text = written.astype("str")[numbers.notna()]
        if name in self._table.non_numbers or not text.str.fullmatch(f"{PLAIN_NUMBER}|{_LOCAL}|{TRUTH_VALUE}").all():
            return False
        has_trailing_zeros = text.str.fullmatch(r"\d+[.,]\d*[1-9]0+").any()
        may_be_codes = IDENTIFIER.fullmatch(name) or CODE_NAME.fullmatch(name) or text.nunique() > numbers.nunique()
        return not (text.str.fullmatch(_LOOKS_LIKE_A_CODE).any() or (has_trailing_zeros and may_be_codes))


def _plain(written: pd.Series, numbers: pd.Series) -> pd.Series:
    """Cells as written, except numbers that a reader of plain CSV would take for others."""
    text = written.astype("str")
    is_local = text.str.fullmatch(_LOCAL) & numbers.notna()
    is_same = text.where(is_local & text.str.fullmatch(PLAIN_NUMBER)).astype(float) == numbers
    is_changed = is_local & ~is_same
    return text.mask(is_changed, numbers[is_changed].astype("str")) if is_changed.any() else text
