"""Curves computed in advance for a slider, for models that do not run in a browser."""

from dataclasses import dataclass

MOST_MATERIALS = 20

Band = list[list[float]]  # the prediction, its lower end and its upper end, each along the axis


@dataclass(frozen=True, kw_only=True)
class CurveFamily:
    name: str
    label: str  # of the vertical axis
    curves: list[Band]  # for each of the slider's settings


@dataclass(frozen=True, kw_only=True)
class SliderChart:
    along: str  # the label of the horizontal axis
    at: list[float]
    slider: str
    settings: list[float]
    families: list[CurveFamily]
