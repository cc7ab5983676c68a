"""A chart as data. The page draws it with Plotly, and `still.py` with Matplotlib."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

# Safe for colour-blind readers.
BLUE, ORANGE, GREEN, RED = "#0072b2", "#e69f00", "#009e73", "#d55e00"
PINK, SKY, BLACK, GREY = "#cc79a7", "#56b4e9", "#000000", "#8a8f98"
COLOURS = (BLUE, ORANGE, GREEN, RED, PINK, SKY, BLACK, GREY)
# Viridis, less its yellow.
_SHADES = np.array([[68, 1, 84], [59, 82, 139], [33, 145, 140], [94, 201, 98], [181, 222, 43]])
LONGEST_LABEL = 28


@dataclass(frozen=True)
class Axis:
    label: str = ""
    log: bool = False
    limits: tuple[float, float] | None = None
    names: Sequence[str] = ()  # of the places 0, 1, 2 and so on. Up a chart's side, they run from the top down
    hidden: bool = False


@dataclass(frozen=True, eq=False)
class Series:
    """NaN breaks a line. Bars run from the left."""

    x: ArrayLike
    y: ArrayLike
    kind: Literal["points", "line", "both", "bars"] = "line"
    name: str = ""
    colour: str = BLUE
    low: ArrayLike | None = None  # a band around a line, or bars through points; along x if y has names
    high: ArrayLike | None = None
    notes: Sequence[str] = ()  # for each point, shown with its values
    weight: float = 1.0  # of its lines and points, against the usual
    in_legend: bool = True  # if it has a name


@dataclass(frozen=True, eq=False)
class HeatMap:
    x: ArrayLike
    y: ArrayLike
    z: ArrayLike  # (y, x); the lowest is the lightest
    label: str
    limits: tuple[float, float]


@dataclass(frozen=True, eq=False)
class Chart:
    x: Axis
    y: Axis
    series: Sequence[Series] = ()
    title: str = ""
    heat_map: HeatMap | None = None
    level: float | None = None  # a line across, such as at no error
    diagonal: bool = False  # a line where y equals x
    size: Literal["small", "usual", "wide"] = "usual"


def colour(number: int) -> str:
    return COLOURS[number % len(COLOURS)]


def shades(count: int) -> list[str]:
    """Colours for an ordered set, such as heating rates."""
    places = np.linspace(0, len(_SHADES) - 1, count)
    channels = np.column_stack([np.interp(places, range(len(_SHADES)), each) for each in _SHADES.T])
    return ["#" + bytes(each.tolist()).hex() for each in channels.round().astype(int)]


def shortened(label: object, most: int = LONGEST_LABEL) -> str:
    text = str(label)
    return text if len(text) <= most else text[: most - 1] + "…"


def with_unit(name: str, unit: str) -> str:
    return f"{name} ({unit})" if unit else name
