"""The `fire` commands."""

from typing import Annotated

import typer
from jaxmodels.datasets import locate

from jaxmodels.errors import InputError
from jaxmodels.fire.additives_spec import AdditivesSpec
from jaxmodels.fire.spec import TARGETS, FireSpec, Specimen
from jaxmodels.keywords import all_but
from jaxmodels.tabular.spec import SweepSpec
from jaxmodels.workers.placement import Placement

from . import fire_read
from .launching import Delivery, run_workflow
from .options import AsJson, Data, given, group, options_from
from .output import show, show_json, tell

SWEEP_OPTIONS_OF_ADDITIVES = (
    *("sheet", "decimal", "target", "inputs", "ignore", "group", "drop_rows", "range", "keep_outliers"),
    *("smiles", "dft", "augment", "augment_rows", "categorical", "order", "folds", "seed", "learners"),
)
Source = Annotated[str, typer.Argument(help="A run of `fire fit`. Default: the bundled FAA tests.", show_default=False)]

app = group("Flammability: read cone-calorimeter files, and estimate how a polymer burns from its structure.")
app.command()(fire_read.read)


@app.command()
@options_from(AdditivesSpec, Placement, Delivery, without=all_but(SweepSpec, *SWEEP_OPTIONS_OF_ADDITIVES))
def additives(data: Data, **options: object) -> None:
    """Model a resin with additives: its flame retardancy index, ignition time, and total and peak heat release."""
    run_workflow("additives", {"data": data} | given(options))


@app.command()
@options_from(FireSpec, Placement, Delivery)
def fit(data: Data, **options: object) -> None:
    """Fit the physical model and the paper's learners, and score them shuffled and on polymers left out."""
    run_workflow("fire", {"data": data} | given(options))


@app.command()
@options_from(Specimen)
def predict(
    smiles: Annotated[str, typer.Option(help="The repeat unit, such as *CC(*)c1ccccc1.")],
    run: Source = "example:cone",
    as_json: AsJson = False,
    **options: object,
) -> None:
    """Estimate how one polymer burns, with 90% intervals for a polymer not yet tested."""
    import pandas as pd

    from jaxmodels.fire import estimates

    found = estimates.predict(locate(run), smiles, **given(options))
    tell(found["notes"])
    if as_json:
        return show_json(found)
    show(f"{smiles} at {found['heat_flux_kW_m2']:g} kW/m², {found['thickness_mm']:g} mm thick:")
    names = [name for name in (*TARGETS, "hrc_J_gK", "thr_kJ_g", "char_pct") if f"{name}_pred" in found]
    figures = [[found[f"{name}_{part}"] for part in estimates.PARTS] for name in names]
    show(pd.DataFrame(figures, names, ["estimate", "90% from", "to"], float).round(1).reset_index(names=""))


@app.command()
@options_from(Specimen)
def composite(
    part: Annotated[list[str], typer.Option(help="SMILES=share of the mass; once for each part.")],
    run: Source = "example:cone",
    as_json: AsJson = False,
    **options: object,
) -> None:
    """The mass-weighted estimate for a mixture, from each model."""
    import pandas as pd

    from jaxmodels.fire import estimates

    parts: dict[str, float] = {}
    for smiles, _, share in (each.rpartition("=") for each in part):
        try:
            parts[smiles] = parts.get(smiles, 0) + float(share.removesuffix("%"))
        except ValueError:
            raise InputError(f"--part is a SMILES and its share, such as *CC*=70; {share!r} is not a share.") from None
    found = estimates.composite(locate(run), parts, **given(options))
    tell(found["notes"])
    if as_json:
        return show_json(found)
    show(pd.DataFrame(found["models"]).set_index("model").astype(float).round(1).reset_index())
