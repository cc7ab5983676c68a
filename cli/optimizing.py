"""`optimize`."""

from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

import typer

from .options import AsJson, RunPath, Single
from .output import show, show_json, tell

if TYPE_CHECKING:
    from jaxmodels.explain.optimum import Optimum

Several = list[str] | None


def optimize(
    run: RunPath,
    maximize: Annotated[Several, typer.Option(metavar="A", help="A target to make as large as possible.")] = None,
    minimize: Annotated[Several, typer.Option(metavar="A", help="A target to make as small as possible.")] = None,
    target: Annotated[Several, typer.Option(metavar="A=VALUE", help="A target and the value to hit.")] = None,
    fix: Annotated[Several, typer.Option(metavar="NAME=VALUE", help="Hold an input at a value or category.")] = None,
    bound: Annotated[
        Several, typer.Option(metavar="NAME=LO:HI", help="Keep an input in a range, or among categories: NAME=a,b.")
    ] = None,
    suggest: Annotated[int, typer.Option(help="How many further experiments to suggest.")] = 3,
    seed: Annotated[int, typer.Option(help="Decides the search's random points.")] = 0,
    single: Single = False,
    as_json: AsJson = False,
) -> None:
    """Find the best inputs that the data support, and the next experiments worth running."""
    from jaxmodels.explain import optimum

    found = optimum.optimize(
        run,
        maximize=maximize or (),
        minimize=minimize or (),
        target=target or (),
        fix=fix or (),
        bound=bound or (),
        single=single,
        suggest=suggest,
        seed=seed,
    )
    tell(found.notes)
    if as_json:
        show_json(asdict(found))
    else:
        _print_optimum(found)


def _print_optimum(found: "Optimum") -> None:
    import pandas as pd

    for name, value in found.predicted.items():
        low, high = found.interval[name]
        show(f"{name} is predicted to be {value:.5g} at the optimum (90% interval {low:.5g} to {high:.5g}).")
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
        show(f"\nThe best measured row is on line {row.line}.{unused}{outside}")


def _cell(value: str | float | None) -> str:
    if value is None:
        return ""
    return value if isinstance(value, str) else f"{value:.5g}"
