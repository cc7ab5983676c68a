"""A temperature history from a table: corners joined by straight lines, or a measured trace."""

from pathlib import Path

import numpy as np

from jaxmodels.errors import InputError
from jaxmodels.physics import SECONDS, ZERO_C
from jaxmodels.tga.readers import plain
from jaxmodels.tga.readers.columns import choose
from jaxmodels.tga.settings import Reading

MOST_POINTS = 100_000


def read_programme(path: Path) -> tuple[np.ndarray, np.ndarray]:
    """Seconds from the start and °C, at the table's own times and at least every kelvin and 1/500 of the whole."""
    channels = plain.read([], path, Reading()).channels
    try:
        time, temperature = (choose(channels, name, None, None, path.name) for name in ("time", "temperature"))
    except InputError:
        raise InputError(f"{path.name} needs columns with units, such as time_min and temperature_C.") from None
    rows = np.column_stack([time.values * SECONDS[time.unit], temperature.values - ZERO_C * (temperature.unit == "K")])
    time_s, celsius = rows[~np.isnan(rows).any(axis=1)].T
    if len(time_s) < 2 or np.diff(time_s).min() < 0 or time_s[-1] == time_s[0]:
        raise InputError(f"{path.name} needs two or more rows, with times that only go forward.")
    if celsius.min() <= -200 or celsius.max() > 3000:
        raise InputError(f"{path.name} has temperatures outside -200 to 3000 °C. Check the unit in its header.")
    time_s = time_s - time_s[0]
    steps = np.maximum(np.diff(time_s), 1e-7 * time_s[-1])  # two rows at one time are a jump
    pieces = np.ceil(np.maximum(np.abs(np.diff(celsius)) * (np.diff(time_s) > 0), 500 * steps / time_s[-1]))
    if pieces.sum() > MOST_POINTS:
        raise InputError(f"{path.name} needs {pieces.sum():,.0f} steps, and the limit is {MOST_POINTS:,}. Shorten it.")
    corners, every = np.append(0, np.cumsum(pieces)), np.arange(pieces.sum() + 1)
    return np.interp(every, corners, np.append(0, np.cumsum(steps))), np.interp(every, corners, celsius)
