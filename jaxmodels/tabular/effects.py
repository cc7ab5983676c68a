"""The part of a sweep's page that says how much each input matters, and which way."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from jaxmodels.explain.directions import Direction, direction
from jaxmodels.model.fitted import ClassTarget, Model, Target
from jaxmodels.report.charts import BLUE, GREY, ORANGE, Axis, Chart, Series, shortened, with_unit
from jaxmodels.report.page import Section

MOST_BARS = 15
SLIGHT = 0.003  # of the predictions' variance. Below it, a direction is the model's own noise
COLOURS = {"rises": BLUE, "falls": ORANGE}
ARROWS = {"rises": "↑", "falls": "↓", "peaks": "∩", "dips": "∪"}


def effects_section(
    model: Model, target: Target | ClassTarget, x: np.ndarray, shares: pd.Series, mixtures: Sequence[Sequence[int]]
) -> Section:
    shares = shares[:MOST_BARS]
    is_graded = isinstance(target, ClassTarget) and target.classes.graded

    def direction_of(name: str) -> Direction:
        found = direction(target.best.chain, model.inputs, x, name, mixtures, output=-1 if is_graded else None)
        return found if shares[name] > SLIGHT else found._replace(way="no effect", levels=None)

    found = list(map(direction_of, shares.index))
    table = pd.DataFrame(
        {
            "input": shares.index,
            "share_pct": 100 * shares.to_numpy(),
            "direction": [_in_words(each, target) for each in found],
            "change": [each.change for each in found],
        }
    )
    kinds = pd.Series([each.way if each.way in COLOURS else "neither" for each in found])
    series = [
        Series(
            own["share_pct"], own.index, "bars", str(way), COLOURS.get(str(way), GREY), notes=own["direction"].tolist()
        )
        for way, own in table.groupby(kinds, sort=False)
    ]
    names = [
        f"{shortened(name)} {ARROWS.get(each.way, '')}".strip() for name, each in zip(shares.index, found, strict=True)
    ]
    chart = Chart(Axis("Share of the variance (%)"), Axis(names=names), series, size="wide")
    text = (
        "How much the prediction changes when one input is shuffled, and which way it goes as that input rises. "
        "Interactions count for each input in them, and correlated inputs share their credit."
    )
    if len(model.inputs) > MOST_BARS:
        text += f" These are the first {MOST_BARS} of {len(model.inputs):,}."
    change = with_unit("Change from low to high", target.unit if isinstance(target, Target) else "in that chance")
    words = {"input": "Input", "share_pct": "Share (%)", "direction": "As it rises", "change": change}
    return Section("What matters, and which way", text, [chart], table, words)


def _in_words(found: Direction, target: Target | ClassTarget) -> str:
    if found.way == "no effect":
        return "next to no effect"
    subject = f"the chance of {target.classes.labels[found.output]}" if isinstance(target, ClassTarget) else target.name
    if found.levels:
        return f"{subject} is lowest for {found.levels[0]} and highest for {found.levels[1]}"
    return f"{subject} {found.way}"
