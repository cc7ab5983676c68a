"""The `diffusion` commands."""

from jaxmodels.datasets import locate

from jaxmodels.diffusion.spec import AnovaSpec, DiffusionSpec

from .launching import PlottedDelivery, run_workflow
from .options import AsJson, Data, given, group, options_from
from .output import show, show_json, tell

app = group("Diffusion: fit Fick's law to readings, and test a factorial design.")


@app.command()
@options_from(DiffusionSpec, PlottedDelivery)
def fit(data: Data, **options: object) -> None:
    """Fit a diffusivity to every curve, with its error."""
    run_workflow("diffusion", {"data": data} | given(options))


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
