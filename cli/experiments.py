"""`design`, `effects` and `suggest`."""

from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from jaxmodels.datasets import locate

from jaxmodels.experiments.spec import DesignSpec, EffectsSpec, SuggestSpec

from .goals import GOAL_OPTIONS, Constraint, Several
from .options import AsJson, Data, OutFile, given, options_from
from .output import check_out, deliver, show, show_json, tell

if TYPE_CHECKING:
    from jaxmodels.experiments.analysis import Effects

Factor = Annotated[
    Several, typer.Option(metavar="NAME=LO:HI", help="A range, with :STEP if you like, or levels: NAME=a,b,c.")
]
LENTH_ROWS = 8


@options_from(DesignSpec)
def design(
    factor: Factor = None,
    constraint: Constraint = None,
    extend: Annotated[Path | None, typer.Option(help="A table of runs already made, to complement.")] = None,
    out: OutFile = None,
    as_json: AsJson = False,
    **options: object,
) -> None:
    """Plan an experiment, and write its run sheet."""
    from jaxmodels.experiments import planning

    found = planning.design(factor or (), constraint=constraint or (), extend=extend, **given(options))
    check_out(out)
    tell(found.notes)
    deliver(found.sheet, out, as_json)


@options_from(EffectsSpec)
def effects(data: Data, as_json: AsJson = False, **options: object) -> None:
    """See what matters in an experiment: effects, the analysis of variance and lack of fit."""
    import pandas as pd

    from jaxmodels.experiments import analysis
    from jaxmodels.tables.writing import records

    found = analysis.effects(locate(data), **given(options))
    tell(found.notes)
    if not as_json:
        return _print_effects(found)
    values = {field.name: getattr(found, field.name) for field in fields(found)}
    show_json({name: records(each) if isinstance(each, pd.DataFrame) else each for name, each in values.items()})


@options_from(SuggestSpec, lists=GOAL_OPTIONS)
def suggest(
    data: Annotated[str, typer.Argument(help="A table of the runs so far, or a run folder.")],
    factor: Factor = None,
    constraint: Constraint = None,
    candidates: Annotated[Path | None, typer.Option(help="A table whose rows are the only runs on offer.")] = None,
    out: OutFile = None,
    as_json: AsJson = False,
    **options: object,
) -> None:
    """Choose the next runs by Bayesian optimisation, and write their run sheet."""
    from jaxmodels.experiments import suggesting

    found = suggesting.suggest(
        locate(data),
        factor=factor or (),
        constraint=constraint or (),
        candidates=candidates,
        **given(options),
    )
    check_out(out)
    tell(found.notes)
    deliver(found.sheet, out, as_json)


def _print_effects(found: "Effects") -> None:
    figures = {
        "R²": found.r2,
        "adjusted": found.adjusted_r2,
        "predicted": found.predicted_r2,
        "residual SD": found.residual_sd,
    }
    show(", ".join(f"{name} {value:.3g}" for name, value in figures.items() if value is not None) + ".", "")
    show(found.terms.dropna(axis="columns", how="all"))
    if found.centres:
        show("Terms are measured from " + ", ".join(f"{name} = {at:g}" for name, at in found.centres.items()) + ".")
    show("", found.anova)
    if found.lenth is not None:
        show("\nThe largest contrasts, by Lenth's method:", found.lenth.head(LENTH_ROWS))
    terms = (f"{value:+.7g}" + ("" if term == "intercept" else f"*{term}") for term, value in found.equation.items())
    show(f"\n{found.response} = {' '.join(terms).removeprefix('+')}")
