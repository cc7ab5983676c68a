"""A temperature history from a table: corners joined by straight lines, or a measured trace."""

from pathlib import Path

import numpy as np

from jaxmodels.errors import InputError
from jaxmodels.tables.sheets import read_sheets
from jaxmodels.tga.readers import plain
from jaxmodels.tga.readers.columns import celsius_of, choose, seconds_of
from jaxmodels.tga.settings import Reading

MOST_POINTS = 100_000
LEAST_POINTS = 500  # so that a long hold is drawn as a curve
JUMP_SHARE = 1e-7  # of the whole time, given to a jump: two rows at one time
# Beyond these, the unit is wrong.
COLDEST_C = -200
HOTTEST_C = 3000


def read_programme(path: Path) -> tuple[np.ndarray, np.ndarray]:
    """Seconds from the start and °C, at the table's own times and at least every kelvin and 1/500 of the whole."""
    time_s, celsius = _read_corners(path)
    total_s = time_s[-1]
    is_jump = np.diff(time_s) == 0
    durations_s = np.maximum(np.diff(time_s), JUMP_SHARE * total_s)
    pieces_by_kelvin = np.where(is_jump, 0, np.abs(np.diff(celsius)))
    pieces_by_time = LEAST_POINTS * durations_s / total_s
    pieces = np.ceil(np.maximum(pieces_by_kelvin, pieces_by_time))
    if pieces.sum() > MOST_POINTS:
        raise InputError(f"{path.name} needs {pieces.sum():,.0f} steps, and the limit is {MOST_POINTS:,}. Shorten it.")
    points = np.arange(pieces.sum() + 1)
    corner_points = np.append(0, np.cumsum(pieces))
    corner_s = np.append(0, np.cumsum(durations_s))
    return np.interp(points, corner_points, corner_s), np.interp(points, corner_points, celsius)


def _read_corners(path: Path) -> tuple[np.ndarray, np.ndarray]:
    """Seconds from the start and °C, of the table's complete rows."""
    channels = plain.read(max(read_sheets(path).values(), key=len), path.name, Reading()).channels
    try:
        time = choose(channels, "time", path.name)
        temperature = choose(channels, "temperature", path.name)
    except InputError:
        raise InputError(f"{path.name} needs columns with units, such as time_min and temperature_C.") from None
    complete = ~np.isnan(time.values) & ~np.isnan(temperature.values)
    time_s = seconds_of(time)[complete]
    celsius = celsius_of(temperature)[complete]
    if len(time_s) < 2 or np.diff(time_s).min() < 0 or time_s[-1] == time_s[0]:
        raise InputError(f"{path.name} needs two or more rows, with times that only go forward.")
    if celsius.min() <= COLDEST_C or celsius.max() > HOTTEST_C:
        raise InputError(
            f"{path.name} has temperatures outside {COLDEST_C} to {HOTTEST_C} °C. Check the unit in its header."
        )
    return time_s - time_s[0], celsius
