"""The `tga` commands."""

from typing import TYPE_CHECKING, Annotated

import typer
from jaxmodels.datasets import locate_all

from jaxmodels.keywords import all_but
from jaxmodels.settings import settle
from jaxmodels.tga.settings import Reading
from jaxmodels.tga.spec import Query, TgaSpec
from jaxmodels.tga.summary import range_in_words

from . import tga_read
from .launching import Delivery, run_workflow
from .options import AsJson, OutFile, Plot, RunPath, given, group, options_from
from .output import check_out, check_plot, deliver, save_plot, show, show_json, tell

if TYPE_CHECKING:
    from jaxmodels.tga.kinetics import Energy

USUAL_LOSSES_PCT = (5, 10, 50)

app = group("Thermogravimetry: read instrument files, find kinetics and predict curves.")
app.command()(tga_read.read)


@app.command()
@options_from(TgaSpec, Delivery)
def fit(
    files: Annotated[list[str] | None, typer.Argument(help="Curves at several heating rates.")] = None,
    **options: object,
) -> None:
    """Fit a model of mass loss, and test it on each heating rate left out."""
    run_workflow("tga", {"files": files or []} | given(options))


@app.command()
@options_from(Query)
def predict(run: RunPath, out: OutFile = None, plot: Plot = None, as_json: AsJson = False, **options: object) -> None:
    """Predict the mass at a heating rate, or under any temperature programme."""
    from jaxmodels.tga.runs import TgaRun

    opened = TgaRun.open(run)
    curve = opened.predict(**given(options))
    check_out(out)
    check_plot(plot)
    if plot:
        from jaxmodels.tga.figures import predicted_curve

        save_plot(predicted_curve(curve), plot)
    celsius = curve["temperature_C"]
    tell([range_in_words(celsius.min(), celsius.max(), str(options["basis"] or opened.model.basis))])
    if curve["extrapolating"].any():
        tell(["Rows marked extrapolating go beyond the measured rates or temperatures; the band does not hold there."])
    deliver(curve, out, as_json)


@app.command()
@options_from(Query, without=all_but(Query, "fractions"))
def lifetime(
    run: RunPath,
    at_C: Annotated[list[float], typer.Option("--at-C", help="A fixed temperature; may be repeated.")],
    loss_pct: Annotated[
        list[float] | None, typer.Option(help="A loss; may be repeated. Default: 5, 10 and 50.")
    ] = None,
    out: OutFile = None,
    as_json: AsJson = False,
    **options: object,
) -> None:
    """The time to a given mass loss at a fixed temperature."""
    from jaxmodels.tga.runs import TgaRun

    opened = TgaRun.open(run)
    check_out(out)
    times = opened.lifetime(at_C, loss_pct or USUAL_LOSSES_PCT, **given(options))
    if times.isna().any(axis=None):
        tell(["An empty time means that the loss is not reached within 10,000 years."])
    deliver(times, out, as_json)


@app.command()
@options_from(Reading)
def kinetics(files: tga_read.Files, plot: Plot = None, as_json: AsJson = False, **options: object) -> None:
    """Activation energy against conversion by KAS, OFW, Friedman and Vyazovkin, and by Kissinger."""
    import pandas as pd

    from jaxmodels.tga.kinetics import CONVERSIONS, METHODS, activation_energies, energies_table
    from jaxmodels.tga.series import load_series

    series = load_series(locate_all(files), settle(Reading, given(options)))
    check_plot(plot)
    found = activation_energies(series.ramps)
    if plot:
        from jaxmodels.tga import figures

        save_plot(figures.activation_energies(energies_table(found)), plot)
    tell([range_in_words(series.from_C, series.to_C, series.basis), *series.notes])
    if as_json:
        return show_json({**found, "from_C": series.from_C, "to_C": series.to_C, "basis": series.basis})
    cells = {str(method): [_with_error(energy) for energy in found[method]] for method in METHODS}
    show(
        "Activation energy in kJ/mol, ± its standard error:",
        pd.DataFrame({"conversion": CONVERSIONS, **cells}),
        f"Kissinger: {_with_error(found['kissinger'])}",
    )


def _with_error(energy: "Energy") -> str:
    return " ± ".join(f"{value:.1f}" for value in (energy["ea_kJ_mol"], energy["stderr_kJ_mol"]) if value)
