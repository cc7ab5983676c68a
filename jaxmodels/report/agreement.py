"""Predictions beside what was measured."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from jaxmodels.report.charts import BLUE, GREY, RED, Axis, Chart, Series, shortened

CROWDED_POINTS = 150  # more are drawn smaller and fainter
CROWDED_WEIGHT = 0.65
CHANCE_EDGES = (0.05, 0.2, 0.4, 0.6, 0.8, 0.95)
CHANCE_LIMITS = (-0.03, 1.03)  # so that a point at 0 or 1 is drawn whole


def agreement(rows: pd.DataFrame, label: str, logs: bool = False) -> list[Chart]:
    """Predicted against measured, with intervals, and the misses. Each row has a `note`, and is red if missed."""
    is_covered = rows["measured"].between(rows["lo"], rows["hi"])
    weight = _weight(len(rows))
    fit, misses = [], []
    for name, hue, own in (("inside its interval", BLUE, rows[is_covered]), ("outside it", RED, rows[~is_covered])):
        measured, predicted, notes = own["measured"], own["predicted"], own["note"].tolist()
        fit.append(Series(measured, predicted, "points", name, hue, own["lo"], own["hi"], notes, weight))
        miss = measured / predicted if logs else measured - predicted
        misses.append(Series(predicted, miss, "points", name, hue, notes=notes, weight=weight))
    predicted_axis = Axis(f"Predicted {label}", logs)
    return [
        Chart(Axis(f"Measured {label}", logs), predicted_axis, fit, diagonal=True),
        Chart(predicted_axis, Axis(f"Measured {'÷' if logs else '−'} predicted", logs), misses, level=1 if logs else 0),
    ]


def calibration(chances: np.ndarray, places: np.ndarray) -> Chart:
    """How often a class turned up, against the chance that it was given. Every row counts once for each class."""
    pairs = pd.DataFrame({"given": chances.ravel(), "found": (places[:, None] == np.arange(chances.shape[1])).ravel()})
    bins = pairs.groupby(np.digitize(pairs["given"], CHANCE_EDGES))
    means, counts = bins.mean(), bins.size()
    error = np.sqrt(means["given"] * (1 - means["given"]) / counts)
    low, high = (means["given"] - 2 * error).clip(0, 1), (means["given"] + 2 * error).clip(0, 1)
    series = [
        Series(means["given"], means["given"], "line", "expected, give or take luck", GREY, low, high, weight=0.6),
        Series(
            means["given"],
            means["found"],
            "points",
            "found",
            notes=[f"{count:,} cases" for count in counts],
            weight=1.3,
        ),
    ]
    return Chart(
        Axis("Chance that was given", limits=CHANCE_LIMITS),
        Axis("Share that turned out so", limits=CHANCE_LIMITS),
        series,
    )


def chances_of_the_truth(chances: np.ndarray, places: np.ndarray, labels: Sequence[str], notes: Sequence[str]) -> Chart:
    """A point for each row, scattered a little about its class's line."""
    given = chances[np.arange(len(places)), places]
    heights = places + np.random.default_rng(0).uniform(-0.3, 0.3, len(places))
    is_right, weight = chances.argmax(axis=1) == places, _weight(len(places))
    series = [
        Series(given[own], heights[own], "points", name, hue, notes=np.array(notes)[own].tolist(), weight=weight)
        for name, hue, own in (("predicted rightly", BLUE, is_right), ("not", RED, ~is_right))
    ]
    return Chart(
        Axis("Chance given to its true class", limits=CHANCE_LIMITS), Axis(names=list(map(shortened, labels))), series
    )


def _weight(points: int) -> float:
    return CROWDED_WEIGHT if points > CROWDED_POINTS else 1.0
