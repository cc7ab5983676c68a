"""Figures for a model of a table."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from jaxmodels.model.steps import Chain, Clip, Dense, Exp, Scale
from jaxmodels.report.style import BLUE, GREY, ORANGE, RED, log_axis, panels, shortened, styled

MOST_POINTS = 2_000
CROWDED_POINTS = 150  # more are drawn smaller and fainter
MOST_VECTOR_POINTS = 500  # more make a smaller file as pixels
MOST_BARS = 15
MOST_CURVES = 8  # one for each colour
COLOURED_QUANTILE = 0.95  # or a few failed networks would take the whole colour scale
MOST_MEDIANS_SHOWN = 4  # and likewise the whole axis

MOST_DRAWN_WEIGHTS = 2_000
MOST_NEURON_SPACING = 2.5  # where that of the largest layer is 1
LABEL_GAP = 0.06  # where layers are 1 apart
THINNEST_LINK, LINK_WIDTH_RANGE = 0.1, 2.2  # points


@styled()
def agreement(rows: pd.DataFrame, label: str, logs: bool = False) -> Figure:
    """Predicted against measured, with intervals, and the residuals."""
    if len(rows) > MOST_POINTS:
        rows = rows.sample(MOST_POINTS, random_state=0)
    measured, predicted = rows["measured"], rows["predicted"]
    is_crowded = len(rows) > CROWDED_POINTS
    figure, (fit, misses) = panels(2, size=(4.2, 3.7))

    alpha = 0.08 if is_crowded else 0.25
    fit.vlines(measured, rows["lo"], rows["hi"], color=BLUE, alpha=alpha, linewidth=1, rasterized=is_crowded)
    _draw_diagonal(fit, start=predicted.min(), length=np.ptp(measured))
    _draw_rows(fit, rows, measured, predicted, logs)
    fit.set(xlabel=f"Measured {label}", ylabel=f"Predicted {label}")

    if logs:
        residuals, no_miss, sign = measured / predicted, 1, "÷"
    else:
        residuals, no_miss, sign = measured - predicted, 0, "−"
    _draw_rows(misses, rows, predicted, residuals, logs)
    misses.axhline(no_miss, color=GREY, linewidth=0.8)
    misses.set(xlabel=f"Predicted {label}", ylabel=f"Measured {sign} predicted")
    return figure


def _draw_diagonal(plot: Axes, start: float, length: float) -> None:
    """Through two points, as log axes need. They must differ, and both widen the view, so they lie among the data."""
    end = start + (length or 1e-3 * abs(start) or 1)
    plot.axline((start, start), (end, end), color=GREY, linewidth=0.8)


def _draw_rows(plot: Axes, rows: pd.DataFrame, x: pd.Series, y: pd.Series, logs: bool) -> None:
    """A point for each row, red if its interval missed."""
    is_covered = rows["measured"].between(rows["lo"], rows["hi"])
    plot.scatter(
        x,
        y,
        s=6 if len(rows) > CROWDED_POINTS else 14,
        c=np.where(is_covered, BLUE, RED),
        linewidths=0,
        zorder=3,
        rasterized=len(rows) > MOST_VECTOR_POINTS,
    )
    if logs:
        plot.set(xscale="log", yscale="log")
        log_axis(plot.xaxis)
        log_axis(plot.yaxis)


@styled()
def importance_bars(shares: pd.Series, label: str = "Share of the prediction's variance (%)") -> Figure:
    shares = shares[:MOST_BARS]
    figure, (plot,) = panels(size=(6.5, 0.8 + 0.24 * len(shares)))
    plot.barh(range(len(shares)), 100 * shares, tick_label=[shortened(name) for name in shares.index], height=0.65)
    plot.invert_yaxis()
    plot.set(xlabel=label)
    return figure


@dataclass(frozen=True)
class _MapsInLine:
    """One direction of an image that holds several maps, with a blank cell after each."""

    maps: int
    neurons: list[float]  # the count that each cell of a map stands for

    @property
    def pitch(self) -> int:
        return len(self.neurons) + 1

    @property
    def length(self) -> int:
        return self.maps * self.pitch - 1

    def cells(self, map_numbers: np.ndarray, neurons: pd.Series) -> np.ndarray:
        return np.asarray(map_numbers * self.pitch + np.searchsorted(self.neurons, neurons))

    def middle(self, map_number: int) -> float:
        return (map_number + 0.5) * self.pitch - 1

    def mark_ends(self, axis: Axis) -> None:
        ends = (0, len(self.neurons) - 1)
        ticks = [(number * self.pitch + end, self.neurons[end]) for number in range(self.maps) for end in ends]
        axis.set_ticks([cell for cell, _ in ticks], [f"{neurons:g}" for _, neurons in ticks], size=7)


class _Wiring(NamedTuple):
    transfer: str
    topology: str


def _wirings(nets: pd.DataFrame) -> list[_Wiring]:
    return list(map(_Wiring, nets["transfer"], nets["topology"]))


def _tanh_first_bias_last(wiring: _Wiring) -> tuple[bool, bool, _Wiring]:
    return wiring.transfer != "tanh", wiring.transfer == "bias", wiring


@styled()
def grid_maps(nets: pd.DataFrame, finalists: pd.DataFrame) -> Figure:
    """One map of upper × lower neurons for each depth, transfer function and topology, on one colour scale."""
    both = pd.concat([nets, finalists])
    wirings = sorted(set(_wirings(both)), key=_tanh_first_bias_last)
    depths = sorted(both["layers"].unique())
    across = _MapsInLine(len(wirings), neurons=sorted(both["upper"].unique()))
    up = _MapsInLine(len(depths), neurons=sorted(both["lower"].unique()))

    def x_of(rows: pd.DataFrame) -> np.ndarray:
        return across.cells(np.array([wirings.index(each) for each in _wirings(rows)], int), rows["upper"])

    def y_of(rows: pd.DataFrame) -> np.ndarray:
        return up.cells(np.searchsorted(depths, rows["layers"]), rows["lower"])

    image = np.full((up.length, across.length), np.nan)
    image[y_of(nets), x_of(nets)] = nets["rmse"]
    figure, (plot,) = panels(size=(8.4, 1.1 + 1.15 * len(depths)))
    worst_coloured = float(nets["rmse"].quantile(COLOURED_QUANTILE))
    shown = plot.imshow(image, "viridis_r", origin="lower", vmax=worst_coloured, interpolation="none")
    plot.scatter(x_of(finalists), y_of(finalists), s=9, color=RED, linewidths=0)
    across.mark_ends(plot.xaxis)
    up.mark_ends(plot.yaxis)
    for number, wiring in enumerate(wirings):
        plot.text(across.middle(number), 1.02, " ".join(wiring), ha="center", transform=plot.get_xaxis_transform())
    for number, depth in enumerate(depths):
        name = f"{depth:g} layers" if depth > 1 else f"{depth:g} layer"
        plot.text(1.005, up.middle(number), name, va="center", rotation=270, transform=plot.get_yaxis_transform())
    plot.set(xlabel="Upper neurons", ylabel="Lower neurons", frame_on=False)
    figure.colorbar(shown, label="RMSE", extend="max", pad=0.02, shrink=0.8)
    return figure


@styled()
def error_against_size(nets: pd.DataFrame) -> Figure:
    figure, (rmse, aic, mdl) = panels(3, across=3, size=(2.8, 2.8))
    for plot, name in ((rmse, "rmse"), (aic, "aic"), (mdl, "mdl")):
        for transfer, rows in nets.groupby("transfer"):
            plot.scatter(rows["weights"], rows[name], s=5, linewidths=0, alpha=0.7, label=transfer, rasterized=True)
        plot.set(xlabel="Weights", ylabel=name.upper())
    highest_shown = MOST_MEDIANS_SHOWN * nets["rmse"].median()
    if 0 < highest_shown < nets["rmse"].max():
        rmse.set_ylim(0, highest_shown)
    aic.legend(markerscale=2)
    return figure


@styled()
def learning_curves(curves: pd.DataFrame) -> Figure:
    figure, (plot,) = panels(size=(8.4, 3))
    for model, rows in list(curves.groupby("model", sort=False))[:MOST_CURVES]:
        plot.plot(rows["epoch"], rows["scaled_train_mse"], label=str(model).removeprefix("nets "))
    plot.set(xlabel="Epoch", ylabel="Training MSE ÷ the target's variance", yscale="log")
    log_axis(plot.yaxis)
    figure.legend(loc="outside right center")
    return figure


@styled()
def network_diagram(chain: Chain, terms: Sequence[str], target: str) -> Figure | None:
    """Blue links are positive and orange ones negative; thicker is larger.

    None for a model that is not a network with a hidden layer, or that is too large to read.
    """
    scale, *later = [step for step in chain if not isinstance(step, Clip | Exp)]
    dense = [step for step in later if isinstance(step, Dense)]
    layers = dense[:-1]  # the last undoes the scaling
    is_network = len(dense) == len(later) and len(layers) > 1
    if not isinstance(scale, Scale) or not is_network:
        return None
    if sum(layer.weights.size for layer in layers) > MOST_DRAWN_WEIGHTS:
        return None
    sizes = [len(scale.columns), *(len(layer.bias) for layer in layers)]
    spots = [_spots(depth, size, largest=max(sizes)) for depth, size in enumerate(sizes)]
    figure, (plot,) = panels(size=(7.5, max(2.4, 0.22 * max(sizes))))

    sources = spots[0]
    for layer, sinks in zip(layers, spots[1:], strict=True):
        plot.add_collection(_links(layer, sources, sinks))
        sources = np.vstack([sources, sinks]) if layer.carry else sinks
    x, y = np.vstack(spots).T
    plot.scatter(x, y, s=70, color="white", edgecolors="black", linewidths=0.8, zorder=3)
    for column, (_, height) in zip(scale.columns, spots[0], strict=True):
        plot.text(-LABEL_GAP, height, shortened(terms[column]), ha="right", va="center")
    plot.text(len(layers) + LABEL_GAP, 0, shortened(target), va="center")
    plot.set_axis_off()
    return figure


def _spots(depth: int, size: int, largest: int) -> np.ndarray:
    """The (x, y) of each neuron in a layer, from the top down and centred on 0."""
    spacing = min(MOST_NEURON_SPACING, largest / size)
    heights = ((size - 1) / 2 - np.arange(size)) * spacing
    return np.column_stack([np.full(size, depth), heights])


def _links(layer: Dense, sources: np.ndarray, sinks: np.ndarray) -> LineCollection:
    sink, source = np.nonzero(layer.weights)
    weights = layer.weights[sink, source]
    largest = np.abs(weights).max(initial=1e-30)  # a layer may have no weights
    return LineCollection(
        list(np.stack([sources[source], sinks[sink]], axis=1)),
        linewidths=THINNEST_LINK + LINK_WIDTH_RANGE * np.abs(weights) / largest,
        colors=list(np.where(weights > 0, BLUE, ORANGE)),
        alpha=0.65,
    )
