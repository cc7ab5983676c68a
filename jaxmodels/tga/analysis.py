"""The figures that an analyst reads off one curve, and their spread between replicates."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from jaxmodels.tga.curve import Curve, Floats
from jaxmodels.tga.hold import Hold, is_isothermal, main_hold
from jaxmodels.tga.ramp import HOTTEST_DRY_C, Trace, by_rate, dry_temperature_C, main_ramp, on_first_reaching, window
from jaxmodels.tga.settings import Basis, Reading

_GRID_K = 0.5
_HALF_WINDOW = 15  # grid points
_DEGREE = 3
_LEAST_LOSS_PCT = 0.5  # less may be drift or buoyancy
# A peak must stand out by a share of the tallest, by a multiple of the noise, and by more than rounding error.
_LEAST_PEAK_SHARE = 0.05
_LEAST_PEAK_TO_NOISE = 15
_LEAST_PEAK_PCT_K = 1e-4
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
    heating_rate_K_min: float | None  # None for an isothermal run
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
    hold: Hold | None  # in which most of the loss happens


@dataclass(frozen=True)
class Replicates:
    files: tuple[str, ...]
    heating_rate_K_min: float
    mean: dict[str, float]
    sd: dict[str, float]


class _Landmarks(NamedTuple):
    """The temperatures that divide a run into stages, and its masses there, in the file's unit."""

    dry_C: float
    start_C: float  # of decomposition
    end_C: float
    first: float
    dry: float
    start: float
    end: float
    residue: float

    def whole(self, basis: Basis) -> float:
        """The mass that counts as 100%."""
        return self.dry if basis == "dry" else self.first


def dtg(ramp: Trace) -> tuple[Floats, Floats]:
    """Temperatures, and the loss in %/K there: a 31-point cubic Savitzky-Golay derivative on a 0.5 K grid."""
    first_point = np.ceil(ramp.temperature_C[0] / _GRID_K)
    last_point = ramp.temperature_C[-1] // _GRID_K
    grid = _GRID_K * np.arange(first_point, last_point + 1)
    mass = on_first_reaching(grid, ramp.temperature_C, ramp.mass_pct)
    extended = np.pad(mass, _HALF_WINDOW, "reflect", reflect_type="odd")  # which keeps the slope at each end
    offsets_K = _GRID_K * np.arange(-_HALF_WINDOW, _HALF_WINDOW + 1)
    to_coefficients = np.linalg.pinv(np.vander(offsets_K, _DEGREE + 1, increasing=True))
    to_slope = to_coefficients[1]
    return grid, -np.correlate(extended, to_slope)


def find_peaks(ramp: Trace) -> tuple[Peak, ...]:
    """The steepest loss, and the DTG maxima that stand out by 5% of it and from the noise."""
    if ramp.mass_pct.max() - ramp.mass_pct[-1] < _LEAST_LOSS_PCT:
        return ()
    grid, loss = dtg(ramp)
    if len(loss) < 3:  # no point has two neighbours
        return ()
    tops = np.flatnonzero((loss[1:-1] > loss[:-2]) & (loss[1:-1] >= loss[2:])) + 1
    # Noise moves the derivative from one grid point to the next; a real peak hardly does.
    noise = float(np.median(np.abs(np.diff(loss, 2))))
    least = max(_LEAST_PEAK_SHARE * loss.max(), _LEAST_PEAK_TO_NOISE * noise, _LEAST_PEAK_PCT_K)
    found = {top for top in tops.tolist() if _prominence(loss, top) >= least}
    if loss.max() >= least:
        found.add(int(loss.argmax()))  # even if the ramp ends before the loss slows
    return tuple(Peak(float(grid[top]), float(loss[top])) for top in sorted(found))


def _prominence(loss: Floats, top: int) -> float:
    """How far a maximum stands above zero, and above the valleys that part it from higher ground on each side."""

    def valley(side: Floats) -> float:
        before_higher_ground = np.maximum.accumulate(side) <= side[0]
        return float(side[before_higher_ground].min())

    return float(loss[top] - max(valley(loss[top:]), valley(loss[top::-1]), 0))


def analyse(curve: Curve, reading: Reading) -> Analysis:
    """One curve's onset, peaks, stages and residue, as `tga read` gives them.

    Args:
        curve: From `read_curve`.
        reading: The range and basis. By default the whole main ramp, as read.
    """
    if is_isothermal(curve):
        return _of_a_hold(curve)
    basis = reading.basis or "as-read"
    ramp = window(curve, reading.from_C, reading.to_C, basis)
    rows = main_ramp(curve)
    marks = _landmarks(curve, rows, ramp, reading)
    peaks = find_peaks(ramp)
    dtg_peak_C, onset_C = _peak_and_onset_C(ramp, peaks, marks.start_C)
    stages = _stages(curve, marks, basis)
    stage_pct = {stage.name: stage.mass_pct for stage in stages}

    def falls_to_C(share: float, on: Basis) -> float | None:
        return _falls_to_C(curve, rows, marks, share, on)

    return Analysis(
        file=curve.file,
        rows=len(curve.mass),
        heating_rate_K_min=ramp.rate_K_min,
        first_mass=marks.first,
        last_mass=float(curve.mass[-1]),
        mass_unit=curve.mass_unit,
        dtg_peak_C=dtg_peak_C,
        onset_C=onset_C,
        t5_C=falls_to_C(0.95, basis),
        t50_C=falls_to_C(0.5, basis),
        residue_pct=stage_pct["residue"],
        t5_dry_C=falls_to_C(0.95, "dry"),
        t5_as_read_C=falls_to_C(0.95, "as-read"),
        moisture_pct=stage_pct.get("moisture"),
        from_C=float(ramp.temperature_C[0]),
        to_C=marks.end_C,
        dry_C=marks.dry_C,
        basis=basis,
        peaks=peaks,
        stages=stages,
        hold=main_hold(curve),
    )


def _of_a_hold(curve: Curve) -> Analysis:
    """Temperatures at which something happens mean nothing here, and times take their place."""
    first, last = float(curve.mass[0]), float(curve.mass[-1])
    first_C, last_C = float(curve.temperature_C[0]), float(curve.temperature_C[-1])
    residue_pct = 100 * last / first
    of_a_ramp = ("heating_rate_K_min", "dtg_peak_C", "onset_C", "t5_C", "t50_C", "t5_dry_C", "t5_as_read_C")
    return Analysis(
        file=curve.file,
        rows=len(curve.mass),
        first_mass=first,
        last_mass=last,
        mass_unit=curve.mass_unit,
        residue_pct=residue_pct,
        moisture_pct=None,
        from_C=first_C,
        to_C=last_C,
        dry_C=first_C,
        basis="as-read",
        peaks=(),
        stages=(Stage("decomposition", first_C, last_C, 100 - residue_pct), Stage("residue", None, None, residue_pct)),
        hold=main_hold(curve),
        **dict.fromkeys(of_a_ramp),
    )


def _landmarks(curve: Curve, rows: slice, ramp: Trace, reading: Reading) -> _Landmarks:
    from_C, end_C = float(ramp.temperature_C[0]), float(ramp.temperature_C[-1])
    is_dry_from_start = reading.basis == "dry" and reading.from_C is not None
    dry_C = from_C if is_dry_from_start else dry_temperature_C([curve])
    start_C = max(dry_C, from_C) if dry_C < end_C else from_C
    masses = on_first_reaching(np.array([dry_C, start_C, end_C]), curve.temperature_C[rows], curve.mass[rows])
    dry, start, end = masses.tolist()
    first = float(curve.mass[0])  # of the file, since moisture may leave in a hold before the main ramp
    residue = float(curve.mass[-1]) if reading.to_C is None else end
    return _Landmarks(dry_C, start_C, end_C, first, dry, start, end, residue)


def _stages(curve: Curve, marks: _Landmarks, basis: Basis) -> tuple[Stage, ...]:
    def pct(mass: float) -> float:
        return 100 * mass / marks.whole(basis)

    first_C, last_C = float(curve.temperature_C[0]), float(curve.temperature_C[-1])
    moisture = Stage("moisture", first_C, marks.dry_C, pct(marks.first - marks.dry))
    decomposition = Stage("decomposition", marks.start_C, marks.end_C, pct(marks.start - marks.end))
    after = Stage("after the ramp", marks.end_C, last_C, pct(marks.end - marks.residue))
    residue = Stage("residue", None, None, pct(marks.residue))

    stages = []
    if moisture.mass_pct >= _LEAST_LOSS_PCT and marks.dry_C <= HOTTEST_DRY_C:
        stages.append(moisture)
    stages.append(decomposition)
    if abs(after.mass_pct) >= _LEAST_LOSS_PCT:
        stages.append(after)
    stages.append(residue)
    return tuple(stages)


def _falls_to_C(curve: Curve, rows: slice, marks: _Landmarks, share: float, basis: Basis) -> float | None:
    """Where the mass first falls to a share of the whole. On the dry basis, the search starts where it is dry."""
    first_row = 0
    if basis == "dry":
        first_dry_row = int(np.argmax(curve.temperature_C[rows] > marks.dry_C))
        first_row = rows.start + max(first_dry_row - 1, 0)
    searched = slice(first_row, rows.stop)
    level = share * marks.whole(basis)
    if level <= 0 or curve.mass[searched].min() > level:
        return None
    at_C = float(on_first_reaching(np.array([-level]), -curve.mass[searched], curve.temperature_C[searched])[0])
    return at_C if at_C <= marks.end_C else None


def _peak_and_onset_C(ramp: Trace, peaks: Sequence[Peak], start_C: float) -> tuple[float | None, float | None]:
    """Of the tallest peak of decomposition, which is above `start_C`; with none there, of the tallest of all."""
    if not peaks:
        return None, None
    decomposing = [peak for peak in peaks if peak.temperature_C > start_C]
    tallest = max(decomposing or peaks, key=lambda peak: peak.loss_pct_K)
    baseline_C = start_C if decomposing else float(ramp.temperature_C[0])
    return tallest.temperature_C, _onset_C(ramp, tallest, baseline_C)


def _onset_C(ramp: Trace, peak: Peak, baseline_C: float) -> float:
    """Where the tangent at the peak meets the level of the mass at `baseline_C`."""
    level, at_peak = on_first_reaching(np.array([baseline_C, peak.temperature_C]), ramp.temperature_C, ramp.mass_pct)
    return float(peak.temperature_C - (level - at_peak) / peak.loss_pct_K)


def replicates(analyses: Sequence[Analysis]) -> list[Replicates]:
    """The mean and sample standard deviation of each figure, for runs whose rates agree within 5%."""
    groups = by_rate([analysis for analysis in analyses if _rate(analysis)], _rate)
    return [_spread(group) for group in groups if len(group) > 1]


def _rate(analysis: Analysis) -> float:
    return analysis.heating_rate_K_min or 0


def _spread(group: Sequence[Analysis]) -> Replicates:
    figures = {name: [getattr(analysis, name) for analysis in group] for name in _COMPARED}
    defined = {name: values for name, values in figures.items() if None not in values}
    return Replicates(
        files=tuple(analysis.file for analysis in group),
        heating_rate_K_min=float(np.mean(list(map(_rate, group)))),
        mean={name: float(np.mean(values)) for name, values in defined.items()},
        sd={name: float(np.std(values, ddof=1)) for name, values in defined.items()},
    )
