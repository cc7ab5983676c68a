"""The `tga` commands."""

from pathlib import Path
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
MODELS_SHOWN = 4

app = group("Thermogravimetry: read instrument files, find kinetics and predict curves.")
app.command()(tga_read.read)


@app.command()
@options_from(TgaSpec, Delivery)
def fit(
    files: Annotated[list[str] | None, typer.Argument(help="Curves at several heating rates or holds.")] = None,
    **options: object,
) -> None:
    """Fit a model of mass loss, and test it on each programme left out."""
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
        tell(["Rows marked extrapolating go beyond the measured runs, where the band is a rule of thumb."])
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
@options_from(Reading, without=("from_C", "basis"))
def score(
    run: RunPath,
    files: tga_read.Files,
    fractions: Annotated[str, typer.Option(help="Their composition, such as PE=70,wood=30.")] = "",
    out: OutFile = None,
    as_json: AsJson = False,
    **options: object,
) -> None:
    """Score a run against measured curves that it has not seen."""
    from jaxmodels.tga.runs import TgaRun

    scores = TgaRun.open(run).score(locate_all(files), [fractions], **given(options))
    check_out(out)
    tell(scores.attrs["notes"])
    deliver(scores, out, as_json)


@app.command()
def export(
    run: RunPath,
    density: Annotated[float, typer.Option(help="Of the solid, in kg/m³. The rate law of FDS needs it.")],
    out: Annotated[Path | None, typer.Option(help="The file to write. Default: print it.")] = None,
) -> None:
    """Write the parallel steps as materials for the Fire Dynamics Simulator."""
    from jaxmodels.runs.outputs import write_output
    from jaxmodels.tga.runs import TgaRun

    text = TgaRun.open(run).to_fds(density)
    check_out(out)
    if out:
        write_output(out, text)
    else:
        show(text.rstrip())


@app.command()
@options_from(Reading)
def kinetics(files: tga_read.Files, plot: Plot = None, as_json: AsJson = False, **options: object) -> None:
    """Activation energy against conversion by KAS, OFW, Friedman and Vyazovkin, and the reaction model."""
    import pandas as pd

    from jaxmodels.tga.kinetics import CONVERSIONS, METHODS, activation_energies, caveats, energies_table
    from jaxmodels.tga.series import load_series

    series = load_series(locate_all(files), settle(Reading, given(options)))
    check_plot(plot)
    found = activation_energies(series.ramps)
    if plot:
        from jaxmodels.tga import figures

        energies = energies_table(found)
        points, models = (
            pd.DataFrame(each).assign(material="") for each in (found["master_plot"], found["reaction_models"])
        )
        has_models = bool(found["reaction_models"])
        mechanisms = figures.mechanisms(energies, points, models) if has_models else []
        save_plot([*figures.activation_energies(energies), *mechanisms], plot)
    tell([range_in_words(series.from_C, series.to_C, series.basis), *series.notes, *caveats(found)])
    if as_json:
        return show_json({**found, "from_C": series.from_C, "to_C": series.to_C, "basis": series.basis})
    cells = {str(method): [_with_error(energy) for energy in found[method]] for method in METHODS}
    show(
        "Activation energy in kJ/mol, ± its standard error:",
        pd.DataFrame(
            {"conversion": CONVERSIONS, **cells, "ln_a_per_s": [row.get("ln_a_per_s") for row in found["friedman"]]}
        ).astype({"ln_a_per_s": float}),
        f"Kissinger: {_with_error(found['kissinger']) or 'it needs two heating rates'}",
    )
    if found["reaction_models"]:
        show(
            "\nThe nearest reaction models; ln A above is Friedman's, under the first:",
            pd.DataFrame(found["reaction_models"][:MODELS_SHOWN]),
        )


def _with_error(energy: "Energy") -> str:
    return " ± ".join(f"{value:.1f}" for value in (energy["ea_kJ_mol"], energy["stderr_kJ_mol"]) if value)
