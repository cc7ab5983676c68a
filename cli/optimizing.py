"""`optimize`."""

from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

import typer

from jaxmodels.errors import listing

from .goals import GOAL_OPTIONS, Constraint, Several
from .options import AsJson, RunPath, Single, given, options_from
from .output import show, show_json, tell

if TYPE_CHECKING:
    from jaxmodels.explain.optimum import Optimum


@options_from(lists=GOAL_OPTIONS)
def optimize(
    run: RunPath,
    constraint: Constraint = None,
    fix: Annotated[Several, typer.Option(metavar="NAME=VALUE", help="Hold an input at a value or category.")] = None,
    bound: Annotated[
        Several, typer.Option(metavar="NAME=LO:HI", help="Keep an input in a range, or among categories: NAME=a,b.")
    ] = None,
    suggest: Annotated[int, typer.Option(help="How many further experiments to suggest.")] = 3,
    seed: Annotated[int, typer.Option(help="Decides the search's random points.")] = 0,
    single: Single = False,
    as_json: AsJson = False,
    **goals: object,
) -> None:
    """Find the best inputs that the data support, and the next experiments worth running."""
    from jaxmodels.explain import optimum

    found = optimum.optimize(
        run,
        constraint=constraint or (),
        fix=fix or (),
        bound=bound or (),
        single=single,
        suggest=suggest,
        seed=seed,
        **given(goals),
    )
    tell(found.notes)
    if as_json:
        show_json(asdict(found))
    else:
        _print_optimum(found)


def _print_optimum(found: "Optimum") -> None:
    import pandas as pd

    for name, value in found.predicted.items():
        if name in found.interval:
            low, high = found.interval[name]
            show(f"{name} is predicted to be {value:.5g} at the optimum (90% interval {low:.5g} to {high:.5g}).")
        elif name in {*found.goals, *found.chances}:
            show(f"{name}, a probability, is {_odds(value)} at the optimum.")
    for name, chance in found.chances.items():
        if name in found.interval:
            show(f"The chance that a measurement of {name} there keeps to its limits is {_odds(chance)}.")
    for name, edge in found.edges.items():
        show(f"{name} is at the {edge}; a better point may lie beyond.")
    columns = {"optimum": found.inputs | found.predicted}
    if row := found.best_measured:
        columns["best measured"] = row.inputs | row.measured
    for number, each in enumerate(found.suggestions, start=1):
        columns[f"next {number}: {each.reason}"] = each.inputs | each.predicted
    names = list(columns["optimum"])
    cells = {title: [_cell(values.get(name)) for name in names] for title, values in columns.items()}
    show("")
    show(pd.DataFrame({"": names} | cells))
    if row:
        outside = "" if row.within_limits else " No measured row is within your limits."
        unused = " It was set aside, so the model has not learned from it." if row.set_aside else ""
        where = f"on line {row.line}" if len(row.lines) == 1 else f"the mean of lines {listing(row.lines)}"
        show(f"\nThe best measured row is {where}.{unused}{outside}")
    if found.front:
        show(f"\n{' and '.join(found.goals)} pull against each other. Each of these is the best for some weighting:")
        show(pd.DataFrame([each.inputs | each.predicted for each in found.front]))


def _odds(chance: float) -> str:
    return "over 99%" if chance > 0.99 else f"{chance:.0%}"


def _cell(value: str | float | None) -> str:
    if value is None:
        return ""
    return value if isinstance(value, str) else f"{value:.5g}"
