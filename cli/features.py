"""`features`."""

from collections import Counter
from functools import partial
from typing import TYPE_CHECKING, Annotated

import typer
from jaxmodels.datasets import locate

from jaxmodels.errors import InputError
from jaxmodels.settings import TableFile, settle, take, words
from jaxmodels.workers.placement import Placement

from .options import AsJson, Data, OutFile, Plot, given, options_from
from .output import check_out, check_plot, deliver, save_plot, tell

if TYPE_CHECKING:
    import pandas as pd

Dft = Annotated[bool, typer.Option("--dft", help="Add B3LYP/6-31G** energies. Slow; needs the dft extra.")]


@options_from(TableFile, Placement, without=["device"])
def features(
    data: Data,
    smiles: Annotated[list[str], typer.Option(help="The columns of SMILES, such as A or A,B.")],
    dft: Dft = False,
    dft_minutes: Annotated[float, typer.Option(help="Give up on one molecule's DFT after this long.")] = 60,
    out: OutFile = None,
    plot: Plot = None,
    as_json: AsJson = False,
    **options: object,
) -> None:
    """Molecular descriptors for each row, and with --dft the gap and energies."""
    import pandas as pd

    from jaxmodels.chem.dft import require_pyscf
    from jaxmodels.chem.features import featurise
    from jaxmodels.chem.structures import OK
    from jaxmodels.features.molecules import smiles_in
    from jaxmodels.tables.dataset import resolve_columns
    from jaxmodels.tables.loading import load_table
    from jaxmodels.workers.runner import Runner

    from .progress import watching

    typed = given(options)
    placement = settle(Placement, take(Placement, typed))
    if plot and not dft:
        raise InputError("--plot draws the gaps and energies from DFT. Add --dft.")
    if not dft_minutes > 0:
        raise InputError("--dft-minutes must be above 0.")
    if dft:
        require_pyscf()
    table = load_table(locate(data), settle(TableFile, typed), words(smiles))
    check_out(out)
    check_plot(plot)
    molecules = {column: smiles_in(table, column) for column in resolve_columns(table, words(smiles))}
    if not molecules:
        raise InputError("Name the column of SMILES with --smiles.")
    tell(table.notes)
    with placement.start() as workers, watching() as watcher:
        runner = Runner(workers, watcher=watcher)
        made = {
            column: featurise(texts, runner, dft, dft_limit_seconds=60 * dft_minutes)
            for column, texts in molecules.items()
        }
    faults = Counter(f"{column}: {status}" for column in made for status in made[column]["status"] if status != OK)
    tell(f"{count:,} of {len(table.lines):,} rows, {fault}." for fault, count in faults.items())

    frame = _side_by_side(made)
    echoed = table.written.rename(columns=lambda name: f"{name} (input)" if name in frame else name)
    deliver(pd.concat([echoed, frame], axis="columns"), out, as_json)
    if plot:
        from jaxmodels.report.chem_figures import gaps_and_energies

        labels = [text or "" for texts in molecules.values() for text in texts]
        save_plot(gaps_and_energies(labels, pd.concat(made.values())), plot)


def _side_by_side(made: "dict[str, pd.DataFrame]") -> "pd.DataFrame":
    """The features of several columns are named after them, and follow one status for the whole row."""
    import pandas as pd

    from jaxmodels.chem.structures import OK
    from jaxmodels.model.derived import feature_name

    if len(made) == 1:
        return next(iter(made.values()))
    statuses = pd.DataFrame({column: each["status"] for column, each in made.items()}).to_dict("records")
    overall = ["; ".join(f"{name}: {text}" for name, text in row.items() if text != OK) or OK for row in statuses]
    named = [each.rename(columns=partial(feature_name, column)) for column, each in made.items()]
    return pd.concat([pd.Series(overall, name="status"), *named], axis="columns")
