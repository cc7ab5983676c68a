"""The `diffusion` commands."""

from pathlib import Path
from typing import Any

from jaxmodels.datasets import locate

from jaxmodels.diffusion.spec import AnovaSpec, DiffusionSpec

from .options import Data, Json, NoReport, OutRun, Overwrite, Plot, given, group, options_from
from .output import check_out, print_json, print_table, tell
from .reporting import close_with_report

app = group("Diffusion: fit Fick's law to readings, and test a factorial design.")


@app.command()
@options_from(DiffusionSpec)
def fit(
    data: Data,
    out: OutRun = None,
    plot: Plot = None,
    overwrite: Overwrite = False,
    no_report: NoReport = False,
    as_json: Json = False,
    **options: Any,
) -> None:
    """Fit a diffusivity to every curve, with its error."""
    run_settings({"data": data, "plot": plot} | given(options), Path(), out, overwrite, as_json)
    close_with_report(out, no_report)


def run_settings(settings: dict[str, Any], beside: Path, out: Path | None, overwrite: bool, as_json: bool) -> None:
    from jaxmodels.diffusion import fitting
    from jaxmodels.tables.writing import records

    plot = Path(name) if (name := settings.pop("plot", None)) else None
    check_out(plot, drawing=True)
    found = fitting.fit(locate(str(settings.pop("data", "")), beside), out, overwrite, **settings)
    if plot:
        from jaxmodels.report import diffusion_figures, style

        style.save(diffusion_figures.fitted_curves(found.table, found.curves), plot)
    tell(found.notes)
    if as_json:
        return print_json(records(found.table))
    print_table(found.table.drop(columns=["d_lo_cm2_s", "d_hi_cm2_s", "readings"]))
    if out:
        print(f"\nResults are in {out}. {out / 'diffusivities.csv'} is ready for `sweep --target d_cm2_s`.")


@app.command()
@options_from(AnovaSpec)
def anova(data: Data, as_json: Json = False, **options: Any) -> None:
    """The full factorial analysis of variance, type III."""
    from jaxmodels.diffusion import factorial
    from jaxmodels.tables.writing import records

    found = factorial.anova(locate(data), **given(options))
    tell(found.notes)
    if as_json:
        return print_json(records(found.table))
    print_table(found.table)
    print(f"R² = {found.r2:.3f}; adjusted R² = {found.adjusted_r2:.3f}.")
