import numpy as np
import pytest

from jaxmodels.units import convert, sure_heading


@pytest.mark.parametrize(
    ("value", "unit", "to", "expected"),
    [
        (212, "°F", "Cel", 100),
        (30, "deg C", "Kelvin", 303.15),
        (300, "K", "�C", 26.85),
        (2, "Hours", "min", 120),
        (2, "days", "h", 48),
        (8, "ppm", "%", 0.0008),
        (8, "wt%", "%", 8),
        (10, "kW/m²", "W/cm2", 1),
        (3, "J/g K", "kJ/(kg·K)", 3),
        (60, "°C/min", "K/s", 1),
        (1, "s-1", "1/min", 60),
        (500, "ug", "mg", 0.5),
        (1, "MPa", "mPa", 1e9),
        (1, "mpa", "MPa", 1),
        (1, "mPa.s", "cP", 1),
        (5, "Shore A", "shore a", 5),
    ],
)
def test_conversions(value, unit, to, expected):
    assert convert(np.array([value]), unit, to)[0] == pytest.approx(expected)


@pytest.mark.parametrize(
    ("unit", "to"),
    [("wt%", "vol%"), ("phr", "h"), ("%", "min"), ("m/(s", "m"), ("9**9**9", "m"), ("Shore A", "Shore D")],
)
def test_what_cannot_be_converted(unit, to):
    assert convert(np.ones(1), unit, to) is None


def test_a_difference_has_no_offset():
    assert convert(np.array([18.0]), "°F", "K", is_difference=True)[0] == pytest.approx(10)


@pytest.mark.parametrize(
    ("heading", "unit"),
    {
        "Temperature (Kelvin)": "K",
        "Temp./°C": "°C",
        "Temp degF": "°F",
        "oven_C": "°C",
        "hold_min": "min",
        "age_days": "d",
        "heat_flux_kW_m2": "kW/m2",
        "sugar_g_L": "g/L",
        "iron_pct": "%",
        "cp [J/(g K)]": "J/(g K)",
        **dict.fromkeys(["strength_min", "add_d", "T_g", "vitamin_C", "w/c", "hold (2)", "Speed (A)", "pH"], ""),
    }.items(),
)
def test_a_heading_gives_a_unit_only_where_it_is_one(heading, unit):
    assert sure_heading(heading).unit == unit
