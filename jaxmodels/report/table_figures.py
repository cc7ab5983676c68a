"""Figures for a model of a table."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from jaxmodels.model.steps import Chain, Dense, Scale
from jaxmodels.report.style import BLUE, GREY, ORANGE, RED, log_axis, panels, shortened, styled

MOST_POINTS = 2_000
MOST_DRAWN_WEIGHTS = 2_000


@styled()
def agreement(rows: pd.DataFrame, label: str, logs: bool = False) -> Figure:
    """Predicted against measured, with intervals, and the residuals."""
    rows = rows.sample(MOST_POINTS, random_state=0) if len(rows) > MOST_POINTS else rows
    measured, predicted, many = rows["measured"], rows["predicted"], len(rows) > 150
    colours = np.where(measured.between(rows["lo"], rows["hi"]), BLUE, RED)
    figure, (fit, misses) = panels(2, size=(4.2, 3.7))
    fit.vlines(measured, rows["lo"], rows["hi"], color=BLUE, alpha=0.08 if many else 0.25, linewidth=1, rasterized=many)
    fit.axline(
        (predicted.min(),) * 2,
        (predicted.min() + (np.ptp(measured) or 1e-3 * abs(predicted.min()) or 1),) * 2,
        color=GREY,
        linewidth=0.8,
    )
    residuals = measured / predicted if logs else measured - predicted
    for plot, points in ((fit, (measured, predicted)), (misses, (predicted, residuals))):
        plot.scatter(*points, s=6 if many else 14, c=colours, linewidths=0, zorder=3, rasterized=len(rows) > 500)
        if logs:
            plot.set(xscale="log", yscale="log")
            log_axis(plot.xaxis)
            log_axis(plot.yaxis)
    misses.axhline(int(logs), color=GREY, linewidth=0.8)
    fit.set(xlabel=f"Measured {label}", ylabel=f"Predicted {label}")
    misses.set(xlabel=f"Predicted {label}", ylabel=f"Measured {'÷' if logs else '−'} predicted")
    return figure


@styled()
def importance_bars(shares: pd.Series, label: str = "Share of the prediction's variance (%)") -> Figure:
    shares = shares[:15]
    figure, (plot,) = panels(size=(6.5, 0.8 + 0.24 * len(shares)))
    plot.barh(range(len(shares)), 100 * shares, tick_label=[shortened(name) for name in shares.index], height=0.65)
    plot.invert_yaxis()
    plot.set(xlabel=label)
    return figure


@styled()
def grid_maps(nets: pd.DataFrame, finalists: pd.DataFrame) -> Figure:
    """One map of upper × lower neurons for each depth, transfer function and topology, on one colour scale."""
    both = pd.concat([nets, finalists])
    uppers, lowers, depths = (sorted(both[name].unique()) for name in ("upper", "lower", "layers"))
    kinds = sorted(
        set(zip(both["transfer"], both["topology"], strict=True)),
        key=lambda kind: (kind[0] != "tanh", kind[0] == "bias", kind),
    )
    wide, tall = len(uppers) + 1, len(lowers) + 1

    def cells(rows: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
        kind = np.array([kinds.index(pair) for pair in zip(rows["transfer"], rows["topology"], strict=True)], int)
        down = np.searchsorted(depths, rows["layers"]) * tall + np.searchsorted(lowers, rows["lower"])
        return down, kind * wide + np.searchsorted(uppers, rows["upper"])

    image = np.full((len(depths) * tall - 1, len(kinds) * wide - 1), np.nan)
    image[cells(nets)] = nets["rmse"]
    figure, (plot,) = panels(size=(8.4, 1.1 + 1.15 * len(depths)))
    shown = plot.imshow(
        image, "viridis_r", origin="lower", vmax=float(nets["rmse"].quantile(0.95)), interpolation="none"
    )
    plot.scatter(*cells(finalists)[::-1], s=9, color=RED, linewidths=0)
    plot.set_xticks(
        [k * wide + i for k in range(len(kinds)) for i in (0, wide - 2)],
        [f"{u:g}" for u in (uppers[0], uppers[-1])] * len(kinds),
        size=7,
    )
    plot.set_yticks(
        [k * tall + i for k in range(len(depths)) for i in (0, tall - 2)],
        [f"{u:g}" for u in (lowers[0], lowers[-1])] * len(depths),
        size=7,
    )
    for place, kind in enumerate(kinds):
        plot.text((place + 0.5) * wide - 1, 1.02, " ".join(kind), ha="center", transform=plot.get_xaxis_transform())
    for place, depth in enumerate(depths):
        name = f"{depth:g} layer{'s' * int(depth > 1)}"
        plot.text(
            1.005, (place + 0.5) * tall - 1, name, va="center", rotation=270, transform=plot.get_yaxis_transform()
        )
    plot.set(xlabel="Upper neurons", ylabel="Lower neurons", frame_on=False)
    figure.colorbar(shown, label="RMSE", extend="max", pad=0.02, shrink=0.8)
    return figure


@styled()
def error_against_size(nets: pd.DataFrame) -> Figure:
    figure, axes = panels(3, across=3, size=(2.8, 2.8))
    for plot, (name, label) in zip(axes, {"rmse": "RMSE", "aic": "AIC", "mdl": "MDL"}.items(), strict=True):
        for transfer, rows in nets.groupby("transfer"):
            plot.scatter(rows["weights"], rows[name], s=5, linewidths=0, alpha=0.7, label=transfer, rasterized=True)
        plot.set(xlabel="Weights", ylabel=label)
    if (typical := nets["rmse"].median()) > 0 and nets["rmse"].max() > 4 * typical:
        axes[0].set_ylim(0, 4 * typical)
    axes[1].legend(markerscale=2)
    return figure


@styled()
def learning_curves(curves: pd.DataFrame) -> Figure:
    figure, (plot,) = panels(size=(8.4, 3))
    for model, rows in list(curves.groupby("model", sort=False))[:8]:
        plot.plot(rows["epoch"], rows["scaled_train_mse"], label=str(model).removeprefix("nets "))
    plot.set(xlabel="Epoch", ylabel="Training MSE ÷ the target's variance", yscale="log")
    log_axis(plot.yaxis)
    figure.legend(loc="outside right center")
    return figure


@styled()
def network_diagram(chain: Chain, terms: Sequence[str], target: str) -> Figure | None:
    """Blue links are positive and orange ones negative; thicker is larger. None for a network too large to read."""
    scale, *layers = [step for step in chain if isinstance(step, Scale | Dense)][:-1]  # the last undoes the scaling
    dense = [layer for layer in layers if isinstance(layer, Dense)]
    if not (isinstance(scale, Scale) and dense) or sum(layer.weights.size for layer in dense) > MOST_DRAWN_WEIGHTS:
        return None
    sizes = [len(scale.columns), *(len(layer.bias) for layer in dense)]
    spots = [np.column_stack([np.full(n, depth), (n - 1) / 2 - np.arange(n)]) for depth, n in enumerate(sizes)]
    for column in spots:
        column[:, 1] *= min(2.5, max(sizes) / len(column))
    figure, (plot,) = panels(size=(7.5, max(2.4, 0.22 * max(sizes))))
    sources = spots[0]
    for layer, sinks in zip(dense, spots[1:], strict=True):
        sink, source = np.nonzero(layer.weights)
        weights = layer.weights[sink, source]
        widths = 0.1 + 2.2 * np.abs(weights) / np.abs(weights).max(initial=1e-30)
        links = list(np.stack([sources[source], sinks[sink]], axis=1))
        plot.add_collection(
            LineCollection(links, linewidths=widths, colors=list(np.where(weights > 0, BLUE, ORANGE)), alpha=0.65)
        )
        sources = np.vstack([sources, sinks]) if layer.carry else sinks
    across, up = np.vstack(spots).T
    plot.scatter(across, up, s=70, color="white", edgecolors="black", linewidths=0.8, zorder=3)
    for column, (_, height) in zip(scale.columns, spots[0], strict=True):
        plot.text(-0.06, height, shortened(terms[column]), ha="right", va="center")
    plot.text(len(dense) + 0.06, 0, shortened(target), va="center")
    plot.set_axis_off()
    return figure
