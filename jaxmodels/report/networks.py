"""Charts of networks: the grid's errors, learning curves, and one network's links."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from jaxmodels.model.steps import Chain, Clip, Dense, Exp, Scale
from jaxmodels.report.charts import BLACK, BLUE, COLOURS, ORANGE, RED, Axis, Chart, HeatMap, Series, colour, shortened

COLOURED_QUANTILE = 0.95  # or a few failed networks would take the whole colour scale
MOST_MEDIANS_SHOWN = 4  # and likewise the whole axis
MOST_DRAWN_WEIGHTS = 2_000
LINK_WEIGHTS = (0.2, 0.7, 1.6)  # for the thirds of a layer's largest link


def colour_limits(errors: pd.Series) -> tuple[float, float]:
    return float(errors.min()), float(errors.quantile(COLOURED_QUANTILE))


def grid_maps(nets: pd.DataFrame, marked: pd.DataFrame, error: str, label: str) -> list[Chart]:
    """A map of upper × lower neurons for each depth, transfer function and topology, on one colour scale."""
    levels, charts = ["layers", "transfer", "topology"], []
    for (layers, transfer, topology), own in nets.groupby(levels, sort=False):
        cells = own.pivot_table(error, "lower", "upper")
        dots = marked.merge(own[levels][:1])
        charts.append(
            Chart(
                x=Axis("Upper neurons"),
                y=Axis("Lower neurons"),
                series=[Series(dots["upper"], dots["lower"], "points", colour=RED, notes=dots["model"].tolist())],
                title=f"{layers:g} × {transfer} {topology}",
                heat_map=HeatMap(cells.columns, cells.index, cells.to_numpy(), label, colour_limits(nets[error])),
                size="small",
            )
        )
    return sorted(charts, key=lambda chart: ("bias" in chart.title, chart.title))


def error_against_size(nets: pd.DataFrame, words: dict[str, str]) -> list[Chart]:
    """A chart for each column that `words` names; the first is the error."""
    error, *_ = words
    highest = MOST_MEDIANS_SHOWN * nets[error].median()
    limits = {error: (0, highest)} if 0 < highest < nets[error].max() else {}
    return [
        Chart(
            Axis("Weights"),
            Axis(label, limits=limits.get(name)),
            [
                Series(
                    rows["weights"],
                    rows[name],
                    "points",
                    str(transfer),
                    colour(place),
                    notes=rows["model"].tolist(),
                    weight=0.6,
                )
                for place, (transfer, rows) in enumerate(nets.groupby("transfer"))
            ],
        )
        for name, label in words.items()
    ]


def learning_curves(curves: pd.DataFrame, loss: str, label: str) -> Chart:
    series = [
        Series(rows["epoch"], rows[loss], name=str(model).removeprefix("nets "), colour=hue)
        for (model, rows), hue in zip(curves.groupby("model", sort=False), COLOURS, strict=False)
    ]
    return Chart(Axis("Epoch"), Axis(label, log=True), series, size="wide")


def network_diagram(chain: Chain, terms: Sequence[str], target: str) -> Chart | None:
    """None for a model that is not a network with a hidden layer, or that is too large to read."""
    scale, *later = [step for step in chain if not isinstance(step, Clip | Exp)]
    dense = [step for step in later if isinstance(step, Dense)]
    layers = dense[:-1]  # the last undoes the scaling
    is_network = len(dense) == len(later) and len(layers) > 1
    if (
        not isinstance(scale, Scale)
        or not is_network
        or sum(layer.weights.size for layer in layers) > MOST_DRAWN_WEIGHTS
    ):
        return None
    inputs = [terms[column] for column in scale.columns]
    tallest = max(len(inputs), *(len(layer.bias) for layer in layers))
    rows = np.linspace(0, tallest - 1, len(inputs)).round().astype(int) if len(inputs) > 1 else np.array([tallest // 2])
    spots, notes = [np.column_stack([np.zeros(len(inputs)), rows])], list(inputs)
    sources, links = spots[0], []
    for depth, layer in enumerate(layers, start=1):
        count = len(layer.bias)
        spots.append(np.column_stack([np.full(count, depth), (np.arange(count) + 0.5) * tallest / count - 0.5]))
        notes += [f"{target if layer is layers[-1] else layer.transfer}, bias {bias:.4g}" for bias in layer.bias]
        links += _links(layer, sources, spots[-1])
        sources = np.vstack([sources, spots[-1]]) if layer.carry else spots[-1]
    x, y = np.vstack(spots).T
    at_row = dict(zip(rows, inputs, strict=True))
    names = [shortened(at_row.get(row, "")) for row in range(tallest)]
    neurons = Series(x, y, "points", colour=BLACK, notes=notes, weight=1.6)
    return Chart(Axis(hidden=True), Axis(names=names), [*links, neurons], size="wide")


def _links(layer: Dense, sources: np.ndarray, sinks: np.ndarray) -> list[Series]:
    """Lines for each sign and thickness. Each link has a point midway that gives its weight."""
    sink, source = np.nonzero(layer.weights)
    weights = layer.weights[sink, source]
    thickness = np.ceil(len(LINK_WEIGHTS) * np.abs(weights) / np.abs(weights).max(initial=1e-30)) - 1
    starts, ends = sources[source], sinks[sink]
    paths = np.stack([starts, (starts + ends) / 2, ends, np.nan * ends], axis=1)
    series = []
    for place, weight in enumerate(LINK_WEIGHTS):
        for hue, has_sign in ((BLUE, weights > 0), (ORANGE, weights < 0)):
            if (own := has_sign & (thickness == place)).any():
                x, y = paths[own].reshape(-1, 2).T
                notes = [note for each in weights[own] for note in ("", f"weight {each:.4g}", "", "")]
                series.append(Series(x, y, colour=hue, notes=notes, weight=weight))
    return series
