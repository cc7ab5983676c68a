"""Numbers from a column of SMILES. RDKit loads only when some are asked for."""

from collections.abc import Callable, Sequence

import pandas as pd

from jaxmodels.tables.table import Table
from jaxmodels.workers.runner import Runner

Smiles = Sequence[str | None]
FLUX, THICKNESS = "heat_flux_kW_m2", "thickness_mm"  # the columns that combustion needs beside its SMILES


def smiles_in(table: Table, column: str) -> list[str | None]:
    return [text if isinstance(text, str) else None for text in table.text(column)]


def _descriptors(smiles: Smiles, table: Table, runner: Runner) -> pd.DataFrame:
    from jaxmodels.chem.features import featurise

    return featurise(smiles, runner)


def _dft(smiles: Smiles, table: Table, runner: Runner) -> pd.DataFrame:
    from jaxmodels.chem.features import dft_features

    return dft_features(smiles, runner)


def _combustion(smiles: Smiles, table: Table, runner: Runner) -> pd.DataFrame:
    from jaxmodels.chem.cone_terms import cone_terms

    return cone_terms(smiles, table.numbers(FLUX), table.numbers_if_any(THICKNESS))


# Each gives one row for each SMILES: `status` ("ok" or a cause), then numbers.
FEATURISERS: dict[str, Callable[[Smiles, Table, Runner], pd.DataFrame]] = {
    "descriptors": _descriptors,
    "dft": _dft,
    "combustion": _combustion,
}
OPTIONAL_KINDS = {"dft"}  # a row that lacks these is used with gaps
