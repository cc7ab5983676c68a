"""The `tga` commands."""

from pathlib import Path
from typing import Annotated, Any

import typer
from jaxmodels.datasets import locate, locate_all

from jaxmodels.search.spec import settle
from jaxmodels.tga.settings import Reading
from jaxmodels.tga.spec import Query, TgaSpec

from . import tga_read
from .options import Json, NoReport, OutFile, OutRun, Overwrite, Plot, RunPath, given, group, options_from
from .output import check_out, deliver, print_json, print_table, require_out, tell
from .reporting import close_with_report

app = group("Thermogravimetry: read instrument files, find kinetics and predict curves.")
app.command()(tga_read.read)


@app.command()
@options_from(TgaSpec)
def fit(
    files: Annotated[list[str] | None, typer.Argument(help="Curves at several heating rates.")] = None,
    out: OutRun = None,
    overwrite: Overwrite = False,
    no_report: NoReport = False,
    as_json: Json = False,
    **options: Any,
) -> None:
    """Fit a model of mass loss, and test it on each heating rate left out."""
    run_settings({"files": files or []} | given(options), Path(), out, overwrite, as_json)
    close_with_report(out, no_report)


def run_settings(settings: dict[str, Any], beside: Path, out: Path | None, overwrite: bool, as_json: bool) -> None:
    import pandas as pd

    from jaxmodels.tga import fitting

    named = {name: locate(str(settings[name]), beside) for name in ("composition", "blank") if name in settings}
    files = locate_all(settings.pop("files", []), beside)
    summary = fitting.fit(files, require_out(out), overwrite, **settings | named).summary
    tell([_used(summary), *summary["notes"]])
    if as_json:
        return print_json(summary)
    if summary["model"] == "paper":
        print_table(pd.DataFrame([summary]).loc[:, "network":"raw_points_rmse_pct"])
    elif summary["left_out"]:
        errors = (
            f"{summary['rmse_pct']:.2f} mass % (RMSE); the classical method gets {summary['baseline_rmse_pct']:.2f}"
        )
        print(f"A heating rate left out is predicted to {errors}.")
    titles = {"left_out": "Each rate left out", "steps": "Parallel steps, for simulation codes", "blends": "Blends"}
    for name, title in titles.items():
        if summary.get(name):
            print(f"\n{title}:")
            print_table(pd.DataFrame(summary[name]))
    print(f"\nResults are in {summary['run']}.")


@app.command()
@options_from(Query)
def predict(run: RunPath, out: OutFile = None, plot: Plot = None, as_json: Json = False, **options: Any) -> None:
    """Predict the mass at a heating rate, or under any temperature programme."""
    from jaxmodels.tga.runs import TgaRun

    check_out(out, *([Path(options["program"])] if options["program"] else []))
    check_out(plot, drawing=True)
    opened = TgaRun.open(run)
    curve = opened.predict(**given(options))
    span = {"from_C": curve["temperature_C"].min(), "to_C": curve["temperature_C"].max()}
    if plot:
        from jaxmodels.report import style, tga_figures

        style.save(tga_figures.predicted_curve(curve), plot)
    tell([_used(span | {"basis": options["basis"] or opened.model.basis})])
    if curve["extrapolating"].any():
        tell(["Rows marked extrapolating go beyond the measured rates or temperatures; the band does not hold there."])
    deliver(curve, out, as_json)


@app.command()
@options_from(Query, only=("fractions",))
def lifetime(
    run: RunPath,
    at_C: Annotated[list[float], typer.Option("--at-C", help="A fixed temperature; may be repeated.")],
    loss_pct: Annotated[
        list[float] | None, typer.Option(help="A loss; may be repeated. Default: 5, 10 and 50.")
    ] = None,
    out: OutFile = None,
    as_json: Json = False,
    **options: Any,
) -> None:
    """The time to a given mass loss at a fixed temperature."""
    from jaxmodels.tga.runs import TgaRun

    check_out(out)
    times = TgaRun.open(run).lifetime(at_C, loss_pct or (5, 10, 50), **given(options))
    if times.isna().any(axis=None):
        tell(["An empty time means that the loss is not reached within 10,000 years."])
    deliver(times, out, as_json)


@app.command()
@options_from(Reading)
def kinetics(files: tga_read.Files, plot: Plot = None, as_json: Json = False, **options: Any) -> None:
    """Activation energy against conversion by KAS, OFW, Friedman and Vyazovkin, and by Kissinger."""
    import pandas as pd

    from jaxmodels.tga.kinetics import METHODS, activation_energies
    from jaxmodels.tga.series import load_series

    check_out(plot, drawing=True)
    series = load_series(locate_all(files), settle(Reading, given(options)))
    found = activation_energies(series.ramps)
    table = pd.DataFrame([{"material": "", "method": method} | row for method in METHODS for row in found[method]])
    if plot:
        from jaxmodels.report import style, tga_figures

        style.save(tga_figures.activation_energies(table), plot)
    tell([_used(series.used), *series.notes])
    if as_json:
        return print_json(found | series.used)
    print("Activation energy in kJ/mol, ± its standard error:")
    cells = table.assign(cell=[_with_error(row) for row in table.to_dict("records")])
    print_table(cells.pivot(index="conversion", columns="method", values="cell")[list(METHODS)].reset_index())
    print(f"Kissinger: {_with_error(found['kissinger'])}")


def _with_error(row: Any) -> str:
    return " ± ".join(
        f"{value:.1f}" for name in ("ea_kJ_mol", "stderr_kJ_mol") if (value := row[name]) and value == value
    )


def _used(settings: Any) -> str:
    return f"From {settings['from_C']:.1f} to {settings['to_C']:.1f} °C, {settings['basis']} basis."
