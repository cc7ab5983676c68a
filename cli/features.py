"""`features`."""

from collections import Counter
from typing import Annotated, Any

import typer
from jaxmodels.datasets import locate

from jaxmodels.errors import InputError
from jaxmodels.search.spec import Spec, TableFile, items, settle, take
from jaxmodels.workers.placement import Placement

from .options import Data, Json, OutFile, Plot, given, options_from
from .output import check_out, deliver, tell


@options_from(Spec, Placement, only=("sheet", "decimal", "dft", "address", "workers"))
def features(
    data: Data,
    smiles: Annotated[list[str], typer.Option(help="The columns of SMILES, such as A or A,B.")],
    dft_minutes: Annotated[float, typer.Option(help="Give up on one molecule's DFT after this long.")] = 60,
    out: OutFile = None,
    plot: Plot = None,
    as_json: Json = False,
    **options: Any,
) -> None:
    """Molecular descriptors for each row, and with --dft the gap and energies."""
    import pandas as pd

    from jaxmodels.chem.features import featurise
    from jaxmodels.chem.structures import OK
    from jaxmodels.model.features import Derived
    from jaxmodels.search.features import smiles_in
    from jaxmodels.search.loading import load_table
    from jaxmodels.tables.dataset import resolve_columns

    from .progress import molecule_runner

    path, typed = locate(data), given(options)
    dft, placement = typed.pop("dft", False), settle(Placement, take(Placement, typed))
    check_out(out, path)
    check_out(plot, path, drawing=True)
    if plot and not dft:
        raise InputError("--plot draws the gaps and energies from DFT. Add --dft.")
    if not dft_minutes > 0:
        raise InputError("--dft-minutes must be above 0.")
    table = load_table(path, settle(TableFile, typed), items(smiles))
    molecules = {column: smiles_in(table, column) for column in resolve_columns(table, items(smiles))}
    if not molecules:
        raise InputError("Name the column of SMILES with --smiles.")
    tell(table.notes)
    with placement.start() as workers, molecule_runner(workers) as runner:
        made = {
            column: featurise(texts, runner, dft, dft_limit_seconds=60 * dft_minutes)
            for column, texts in molecules.items()
        }
    faults = Counter(f"{column}: {status}" for column in made for status in made[column]["status"] if status != OK)
    tell(f"{count:,} of {len(table.lines):,} rows, {fault}." for fault, count in faults.items())

    frame = next(iter(made.values()))
    if len(made) > 1:
        statuses = pd.DataFrame({column: each["status"] for column, each in made.items()}).to_dict("records")
        overall = ["; ".join(f"{name}: {text}" for name, text in row.items() if text != OK) or OK for row in statuses]
        named = [each.rename(columns=Derived("descriptors", column).name_of) for column, each in made.items()]
        frame = pd.concat([pd.Series(overall, name="status"), *named], axis="columns")
    echoed = table.written.rename(columns=lambda name: f"{name} (input)" if name in frame else name)
    deliver(pd.concat([echoed, frame], axis="columns"), out, as_json)
    if plot:
        from jaxmodels.report.chem_figures import gaps_and_energies
        from jaxmodels.report.style import save

        labels = [text or "" for texts in molecules.values() for text in texts]
        save(gaps_and_energies(labels, pd.concat(made.values())), plot)
