"""Which way a prediction goes as each input moves."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np

from jaxmodels.explain.moving import moved
from jaxmodels.model.inputs import Category, Input
from jaxmodels.model.steps import Chain, evaluate_columns

PROBED_ROWS = 20
PROBED_QUANTILES = np.linspace(0.05, 0.95, 6)
MOST_LEVELS = 30
ONE_WAY = 0.85  # of the average curve's movement
AGREEING = 0.5  # the share of the rows' own movement that their average keeps. With less, they go different ways

Way = Literal["rises", "falls", "peaks", "dips", "wavers", "depends on the others", "no effect", "differs"]


class Direction(NamedTuple):
    way: Way
    output: int  # the chain's column that this is about
    change: float  # from a low value of the input to a high one; or from its worst level to its best
    levels: tuple[str, str] | None = None  # of a category: those two


def direction(
    chain: Chain,
    inputs: Sequence[Input],
    x: np.ndarray,
    name: str,
    mixtures: Sequence[Sequence[int]] = (),
    output: int | None = None,
) -> Direction:
    """On average over some of the rows `x`. `output` is by default the one that moves most."""
    place = [column.name for column in inputs].index(name)
    column, first = inputs[place], sum(len(each.terms) for each in inputs[:place])
    if isinstance(column, Category):
        values = column.code(np.array(column.levels[:MOST_LEVELS], object))
    else:
        known = x[~np.isnan(x[:, first]), first]
        if not len(known):
            return Direction("no effect", 0, np.nan)
        values = np.unique(np.quantile(known, PROBED_QUANTILES))[:, None]
        values = values if len(values) > 1 else np.array([[known.min()], [known.max()]])  # as for a rare additive
    rows = x[np.random.default_rng(0).permutation(len(x))[:PROBED_ROWS]]
    probes = moved(np.repeat(rows, len(values), axis=0), first, np.tile(values, (len(rows), 1)), mixtures)
    curves = evaluate_columns(chain, probes).reshape(len(rows), len(values), -1)
    curves = curves[np.isfinite(curves).all(axis=(1, 2))]  # a formula may not be defined everywhere
    if not len(curves):
        return Direction("no effect", 0, np.nan)
    output = int(np.ptp(curves.mean(axis=0), axis=0).argmax()) if output is None else output
    mean = curves[..., output].mean(axis=0)
    if isinstance(column, Category):
        return Direction("differs", output, np.ptp(mean), (column.levels[mean.argmin()], column.levels[mean.argmax()]))
    return Direction(_way(curves[..., output]), output, mean[-1] - mean[0])


def _way(curves: np.ndarray) -> Way:
    mean, own_movement = curves.mean(axis=0), np.abs(np.diff(curves)).sum(axis=1).mean()
    steps = np.diff(mean)
    if not own_movement:
        return "no effect"
    if (movement := np.abs(steps).sum()) < AGREEING * own_movement:
        return "depends on the others"
    up_first, down_first = (2 * sign * mean[np.argmax(sign * mean)] - sign * (mean[0] + mean[-1]) for sign in (1, -1))
    ways: dict[Way, float] = {
        "rises": steps.clip(min=0).sum(),
        "falls": -steps.clip(max=0).sum(),
        "peaks": up_first,
        "dips": down_first,
    }
    return next((way for way, explained in ways.items() if explained > ONE_WAY * movement), "wavers")
