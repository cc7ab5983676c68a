"""The figures that an analyst reads off one curve, and their spread between replicates."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from jaxmodels.tga.curve import Curve, Floats
from jaxmodels.tga.ramp import Ramp, by_rate, dry_temperature_C, main_ramp, on_first_reaching, window
from jaxmodels.tga.settings import Basis, Reading

_GRID_K = 0.5
_HALF_WINDOW = 15
_LEAST_LOSS_PCT = 0.5  # less may be drift or buoyancy
_COMPARED = ("dtg_peak_C", "onset_C", "t5_C", "t50_C", "residue_pct")


@dataclass(frozen=True)
class Peak:
    temperature_C: float
    loss_pct_K: float


@dataclass(frozen=True)
class Stage:
    """`mass_pct` is what the stage loses, or for the residue what is left."""

    name: str
    from_C: float | None
    to_C: float | None
    mass_pct: float


@dataclass(frozen=True)
class Analysis:
    file: str
    rows: int
    heating_rate_K_min: float
    first_mass: float
    last_mass: float
    mass_unit: str
    dtg_peak_C: float | None
    onset_C: float | None
    t5_C: float | None
    t50_C: float | None
    residue_pct: float
    t5_dry_C: float | None
    t5_as_read_C: float | None
    moisture_pct: float | None
    from_C: float
    to_C: float
    dry_C: float
    basis: Basis
    peaks: tuple[Peak, ...]
    stages: tuple[Stage, ...]


@dataclass(frozen=True)
class Replicates:
    files: tuple[str, ...]
    heating_rate_K_min: float
    mean: dict[str, float]
    sd: dict[str, float]


def dtg(ramp: Ramp) -> tuple[Floats, Floats]:
    """Temperatures, and the loss in %/K there: a 31-point cubic Savitzky-Golay derivative on a 0.5 K grid."""
    grid = _GRID_K * np.arange(np.ceil(ramp.temperature_C[0] / _GRID_K), ramp.temperature_C[-1] // _GRID_K + 1)
    mass = np.pad(
        on_first_reaching(grid, ramp.temperature_C, ramp.mass_pct), _HALF_WINDOW, "reflect", reflect_type="odd"
    )
    offsets_K = _GRID_K * np.arange(-_HALF_WINDOW, _HALF_WINDOW + 1)
    slope = np.linalg.pinv(np.vander(offsets_K, 4, increasing=True))[1]
    return grid, -np.correlate(mass, slope)


def find_peaks(ramp: Ramp) -> tuple[Peak, ...]:
    """The steepest loss, and the DTG maxima that stand out by 5% of it and from the noise."""
    if ramp.mass_pct.max() - ramp.mass_pct[-1] < _LEAST_LOSS_PCT:
        return ()
    grid, loss = dtg(ramp)
    tops = np.flatnonzero((loss[1:-1] > loss[:-2]) & (loss[1:-1] >= loss[2:])) + 1
    if len(loss) < 3:
        return ()
    # Noise moves the derivative from one grid point to the next; a real peak hardly does.
    least = max(0.05 * loss.max(), 15 * float(np.median(np.abs(np.diff(loss, 2)))), 1e-4)

    def valley(side: Floats) -> float:
        return float(side[np.maximum.accumulate(side) <= side[0]].min())

    found = {top for top in tops if loss[top] - max(valley(loss[top:]), valley(loss[top::-1]), 0) >= least}
    if loss.max() >= least:
        found.add(loss.argmax())  # even if the ramp ends before the loss slows
    return tuple(Peak(float(grid[top]), float(loss[top])) for top in sorted(found))


def analyse(curve: Curve, reading: Reading) -> Analysis:
    """By default over the whole main ramp, as read."""
    basis = reading.basis or "as-read"
    ramp = window(curve, reading.from_C, reading.to_C, basis)
    from_C, to_C = float(ramp.temperature_C[0]), float(ramp.temperature_C[-1])
    dry_C = from_C if basis == "dry" and reading.from_C is not None else dry_temperature_C([curve])
    start_C = max(dry_C, from_C) if dry_C < to_C else from_C

    # From the first row, since moisture may leave in a hold before the main ramp.
    rows = main_ramp(curve)
    ends = np.array([dry_C, start_C, to_C])
    dry, start, end = on_first_reaching(ends, curve.temperature_C[rows], curve.mass[rows]).tolist()
    first, last = float(curve.mass[0]), float(curve.mass[-1])
    whole = dry if basis == "dry" else first
    residue = last if reading.to_C is None else end

    def falls_to(share: float, on: Basis) -> float | None:
        skipped = int(np.argmax(curve.temperature_C[rows] > dry_C))
        since = slice(rows.start + max(skipped - 1, 0) if on == "dry" else 0, rows.stop)
        level, mass = share * (dry if on == "dry" else first), curve.mass[since]
        if level <= 0 or mass.min() > level:
            return None
        at_C = float(on_first_reaching(np.array([-level]), -mass, curve.temperature_C[since])[0])
        return at_C if at_C <= to_C else None

    peaks = find_peaks(ramp)
    decomposing = [peak for peak in peaks if peak.temperature_C > start_C]
    tallest = max(decomposing or peaks, key=lambda peak: peak.loss_pct_K, default=None)
    moisture_pct = 100 * (first - dry) / whole
    is_moist = moisture_pct >= _LEAST_LOSS_PCT and dry_C <= 200
    stages = [Stage("moisture", float(curve.temperature_C[0]), dry_C, moisture_pct)] if is_moist else []
    stages.append(Stage("decomposition", start_C, to_C, 100 * (start - end) / whole))
    if abs(after_pct := 100 * (end - residue) / whole) >= _LEAST_LOSS_PCT:
        stages.append(Stage("after the ramp", to_C, float(curve.temperature_C[-1]), after_pct))
    stages.append(Stage("residue", None, None, 100 * residue / whole))
    return Analysis(
        file=curve.file,
        rows=len(curve.mass),
        heating_rate_K_min=ramp.rate_K_min,
        first_mass=first,
        last_mass=last,
        mass_unit=curve.mass_unit,
        dtg_peak_C=tallest.temperature_C if tallest else None,
        onset_C=_onset_C(ramp, tallest, start_C if decomposing else from_C) if tallest else None,
        t5_C=falls_to(0.95, basis),
        t50_C=falls_to(0.5, basis),
        residue_pct=stages[-1].mass_pct,
        t5_dry_C=falls_to(0.95, "dry"),
        t5_as_read_C=falls_to(0.95, "as-read"),
        moisture_pct=moisture_pct if is_moist else None,
        from_C=from_C,
        to_C=to_C,
        dry_C=dry_C,
        basis=basis,
        peaks=peaks,
        stages=tuple(stages),
    )


def _onset_C(ramp: Ramp, peak: Peak, baseline_C: float) -> float:
    """Where the tangent at the peak meets the level of the mass at `baseline_C`."""
    level, at_peak = on_first_reaching(np.array([baseline_C, peak.temperature_C]), ramp.temperature_C, ramp.mass_pct)
    return float(peak.temperature_C - (level - at_peak) / peak.loss_pct_K)


def replicates(analyses: Sequence[Analysis]) -> list[Replicates]:
    """The mean and sample standard deviation of each figure, for runs whose rates agree within 5%."""
    groups = by_rate(analyses, lambda analysis: analysis.heating_rate_K_min)
    return [_spread(group) for group in groups if len(group) > 1]


def _spread(group: Sequence[Analysis]) -> Replicates:
    figures = {name: [getattr(analysis, name) for analysis in group] for name in _COMPARED}
    defined = {name: values for name, values in figures.items() if None not in values}
    return Replicates(
        tuple(analysis.file for analysis in group),
        float(np.mean([analysis.heating_rate_K_min for analysis in group])),
        {name: float(np.mean(values)) for name, values in defined.items()},
        {name: float(np.std(values, ddof=1)) for name, values in defined.items()},
    )
