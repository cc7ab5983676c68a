"""The `fire` commands."""

from pathlib import Path
from typing import Annotated, Any

import typer
from jaxmodels.datasets import locate

from jaxmodels.errors import InputError
from jaxmodels.fire.spec import TARGETS, FireSpec, Specimen
from jaxmodels.workers.placement import Placement

from . import fire_additives, fire_read
from .options import Data, Json, NoReport, OutRun, Overwrite, given, group, options_from
from .output import print_json, print_table, require_out, tell
from .reporting import close_with_report

app = group("Flammability: read cone-calorimeter files, and estimate how a polymer burns from its structure.")
app.command()(fire_read.read)
app.command()(fire_additives.additives)

Source = Annotated[str, typer.Argument(help="A run of `fire fit`. Default: the bundled FAA tests.", show_default=False)]


@app.command()
@options_from(FireSpec, Placement)
def fit(
    data: Data,
    out: OutRun = None,
    overwrite: Overwrite = False,
    no_report: NoReport = False,
    as_json: Json = False,
    **options: Any,
) -> None:
    """Fit the physical model and the paper's learners, and score them shuffled and on polymers left out."""
    run_settings({"data": data} | given(options), Path(), out, overwrite, as_json)
    close_with_report(out, no_report)


def run_settings(settings: dict[str, Any], beside: Path, out: Path | None, overwrite: bool, as_json: bool) -> None:
    import pandas as pd

    from jaxmodels.fire import fitting

    from .progress import molecule_runner

    data = locate(str(settings.pop("data", "")), beside)
    summary = fitting.fit(data, require_out(out), overwrite, molecule_runner, **settings).summary
    tell(summary["notes"])
    if as_json:
        return print_json(summary)
    print(f"{summary['rows']} tests of {summary['polymers']} polymers. R² shuffled / on a polymer left out:")
    board = pd.DataFrame(summary["comparison"])
    board["learner"] += board["dft"].map({True: " with DFT", False: ""})
    cells = board.groupby(["learner", "target"], sort=False)["r2"].agg(
        lambda both: " / ".join(f"{r2:.2f}" for r2 in both)
    )
    print_table(cells.unstack(sort=False).reset_index())
    print(
        "A shuffled split has seen each polymer already. Only the second figure says how a new one will be predicted."
    )
    if summary["top_descriptors"]:
        print("\nThe descriptors that the forest leans on most:")
        print("\n".join(f"  {row['descriptor']}: {row['meaning']}" for row in summary["top_descriptors"]))
    print(f"\nResults are in {summary['run']}; its leaderboard.csv has MSE, RMSE and MAE too.")


@app.command()
@options_from(Specimen)
def predict(
    smiles: Annotated[str, typer.Option(help="The repeat unit, such as *CC(*)c1ccccc1.")],
    run: Source = "example:cone",
    as_json: Json = False,
    **options: Any,
) -> None:
    """Estimate how one polymer burns, with 90% intervals for a polymer not yet tested."""
    import pandas as pd

    from jaxmodels.fire import runs

    found = runs.predict(locate(run), smiles, **given(options))
    tell(found["notes"])
    if as_json:
        return print_json(found)
    print(f"{smiles} at {found['heat_flux_kW_m2']:g} kW/m², {found['thickness_mm']:g} mm thick:")
    rows = [
        (name, *(round(found[f"{name}_{part}"], 1) for part in ("pred", "lo", "hi")))
        for name in TARGETS
        if f"{name}_pred" in found
    ]
    print_table(pd.DataFrame(rows, columns=["", "estimate", "90% from", "to"]))


@app.command()
@options_from(Specimen)
def composite(
    part: Annotated[list[str], typer.Option(help="SMILES=share of the mass; once for each part.")],
    run: Source = "example:cone",
    as_json: Json = False,
    **options: Any,
) -> None:
    """The mass-weighted estimate for a mixture, from each model."""
    import pandas as pd

    from jaxmodels.fire import runs

    parts: dict[str, float] = {}
    for smiles, _, share in (each.rpartition("=") for each in part):
        try:
            parts[smiles] = parts.get(smiles, 0) + float(share.removesuffix("%"))
        except ValueError:
            raise InputError(f"--part is a SMILES and its share, such as *CC*=70; {share!r} is not a share.") from None
    found = runs.composite(locate(run), parts, **given(options))
    tell(found["notes"])
    if as_json:
        return print_json(found)
    print_table(pd.DataFrame(found["models"]).set_index("model").astype(float).round(1).reset_index())
