"""The `diffusion` commands."""

from pathlib import Path
from typing import Annotated

import typer
from jaxmodels.datasets import locate

from jaxmodels.diffusion.spec import AnovaSpec, DiffusionSpec, DryingSpec, Query

from .launching import PlottedDelivery, run_workflow
from .options import AsJson, Data, OutFile, Plot, RunPath, given, group, options_from
from .output import check_out, check_plot, deliver, save_plot, show, show_json, tell

app = group("Diffusion: fit Fick's law or drying models to readings, and test a factorial design.")


@app.command()
@options_from(DiffusionSpec, PlottedDelivery)
def fit(data: Data, **options: object) -> None:
    """Fit a diffusivity to every curve, with its error."""
    run_workflow("diffusion", {"data": data} | given(options))


@app.command()
@options_from(Query)
def predict(run: RunPath, out: OutFile = None, as_json: AsJson = False, **options: object) -> None:
    """Predict each curve, or the time to a target, also at another temperature or size."""
    from jaxmodels.diffusion.run import DiffusionRun

    found = DiffusionRun.open(run).predict(**given(options))
    check_out(out)
    if found["time_s"].isna().any():
        tell(["An empty time means that the reading never reaches the target."])
    deliver(found, out, as_json)


@app.command()
@options_from(DryingSpec)
def drying(
    data: Data,
    curve: Annotated[Path | None, typer.Option(help="Write the best model's curve to this file.")] = None,
    plot: Plot = None,
    out: OutFile = None,
    as_json: AsJson = False,
    **options: object,
) -> None:
    """Fit the usual thin-layer models to drying curves, and rank them."""
    from jaxmodels.diffusion import thin_layer

    found = thin_layer.drying(locate(data), **given(options))
    for file in (curve, out):
        check_out(file)
    check_plot(plot)
    if plot:
        from jaxmodels.diffusion.figures import drying_curves

        save_plot(drying_curves(found.curves, found.table["time_unit"].iloc[0]), plot)
    if curve:
        deliver(found.curves, curve, as_json=False)
    tell(found.notes)
    if out or as_json:
        deliver(found.table, out, as_json)
    else:
        show(
            f"The moisture ratio against t in {found.table['time_unit'].iloc[0]}, best first by AICc:",
            found.table.drop(columns="time_unit"),
        )


@app.command()
@options_from(AnovaSpec)
def anova(data: Data, as_json: AsJson = False, **options: object) -> None:
    """The full factorial analysis of variance, type III."""
    from jaxmodels.diffusion import factorial
    from jaxmodels.tables.writing import records

    found = factorial.anova(locate(data), **given(options))
    tell(found.notes)
    if as_json:
        show_json(records(found.table))
    else:
        show(found.table, f"R² = {found.r2:.3f}; adjusted R² = {found.adjusted_r2:.3f}.")
