"""What is said before and after a sweep."""

from typing import TYPE_CHECKING, Any

from jaxmodels.errors import listing

from .output import print_table

if TYPE_CHECKING:
    import pandas as pd

    from jaxmodels.search.runs import Run
    from jaxmodels.tables.dataset import Dataset

SHOWN_CANDIDATES = 10


def understood(dataset: "Dataset") -> list[str]:
    inputs = [
        f"{column.name} ({len(column.levels)} categories)" if column.kind == "category" else column.name
        for column in dataset.inputs
    ]
    read = (
        f"{dataset.source}: {len(dataset.x):,} rows. Predicting {listing(dataset.targets)} from {listing(inputs, 12)}."
    )
    return [read, *dataset.notes]


def print_run(run: "Run") -> None:
    import pandas as pd

    summary = run.summary
    if "runs" in summary:
        print_table(pd.DataFrame(summary["runs"]))
    else:
        board = run.leaderboard
        for target, scores in summary["scores"].items():
            _print_target(run, target, scores, board[board["target"] == target])
    trained = f"{summary['networks_trained']:,} networks trained on {summary['device']}. "
    print(f"\n{trained if summary['networks_trained'] else ''}Results are in {summary['run']}.")


def _print_target(run: "Run", target: str, scores: dict[str, Any], rows: "pd.DataFrame") -> None:
    import pandas as pd

    print(f"\n{scores['verdict']}\nModel: {scores['model']}.")
    if scores["single"] not in (None, scores["model"]):
        print(f"Smallest good network, for --single: {scores['single']}.")
    print()
    print_table(
        pd.DataFrame([{"set": name} | s for name, s in scores["sets"].items()])[["set", "rows", "rmse", "mae", "r2"]]
    )
    if len(rows) == 1 and run.has("coefficients.csv"):
        print()
        print_table(run.table("coefficients.csv").query("target == @target").drop(columns="target"))
        if test := scores["lack_of_fit"]:
            print(f"Lack of fit: F({test['df']}, {test['pure_error_df']}) = {test['f']:.3g}, p = {test['p']:.3g}.")
    if len(rows) > 1:
        print(f"\nThe first of {len(rows):,} candidates, on the rows that ranked them:")
        print_table(rows[["model", "weights", "rmse", "r2", "aic", "mdl", "blend_weight"]].head(SHOWN_CANDIDATES))
    if effects := scores.get("augmentation"):
        print(f"\nEach learner's best model, without and with {effects[0]['method']} rows, scored on real rows:")
        print_table(pd.DataFrame(effects).drop(columns=["method", "helped"]))
