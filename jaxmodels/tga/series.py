"""Several curves, cut to one range and one basis, each with its composition."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from jaxmodels.errors import InputError, listing, suggest
from jaxmodels.names import loose
from jaxmodels.reprs import short_repr
from jaxmodels.settings import is_whole
from jaxmodels.store.codec import fingerprint
from jaxmodels.tables.reading import read_table
from jaxmodels.tga.curve import Curve
from jaxmodels.tga.doubts import without_copies
from jaxmodels.tga.ramp import USUAL_DRY_C, Trace, by_rate, dry_temperature_C, on_first_reaching, window
from jaxmodels.tga.readers import read_each
from jaxmodels.tga.settings import Basis, Reading
from jaxmodels.tga.traces import averaged, falling, is_ramp, ramps_among, trace_of

LEAST_LOSS_PCT = 1.0
LEAST_RANGE_K = 10
NOTABLE_CUT_K = 20
REPLICATES_AGREE_PCT = 8  # of the mass, at any temperature
ROUNDING_OF_SHARES = 0.015  # three thirds written as 33% still add up


@dataclass(frozen=True, eq=False)
class Series:
    ramps: tuple[Trace, ...]  # and any other programmes
    from_C: float
    to_C: float
    basis: Basis
    dry_pct: float
    components: tuple[str, ...]
    fractions: np.ndarray  # (curves, components); each row sums to 1
    notes: tuple[str, ...]

    __repr__ = short_repr

    @property
    def data_hash(self) -> str:
        names = [self.components] if len(self.components) > 1 else []
        return fingerprint((self.ramps, self.fractions, *names))

    def by_composition(self) -> tuple[np.ndarray, list[list[Trace]]]:
        distinct, which = np.unique(self.fractions.round(6), axis=0, return_inverse=True)
        return distinct, [[self.ramps[i] for i in np.flatnonzero(which == each)] for each in range(len(distinct))]


def load_series(files: Sequence[Path], reading: Reading, composition: Path | None = None) -> Series:
    """Read curves and cut them to one range.

    Args:
        files: The curves' files.
        reading: By default the decomposition stage, on a dry basis, as far as every curve goes.
        composition: A table with a `file` column and a column per component.
    """
    components: tuple[str, ...] = ("sample",)
    fractions = np.ones((len(files), 1))
    if composition:
        files, components, fractions = _read_composition(composition, files)
    by_file = read_each(files, reading)
    every = [curve for found in by_file for curve in found]
    curves, copy_notes = without_copies(every)
    fractions = np.repeat(fractions, [len(found) for found in by_file], axis=0)[[each in curves for each in every]]
    basis = reading.basis or "dry"
    ramps = [curve for curve in curves if is_ramp(curve)]
    span = _shared_span(ramps, reading, basis) if ramps else _span_of_programmes(curves, reading, basis)
    from_C, to_C, dry_C, span_notes = span
    traces = tuple(trace_of(curve, from_C, to_C, basis) for curve in curves)
    notes = [f"{curve.file}: {note}" for curve in curves for note in curve.notes] + copy_notes
    for found in by_file:
        _require_one_material([trace for curve, trace in zip(curves, traces, strict=True) if curve in found])
    if max(falling(trace)[-1] for trace in traces) < LEAST_LOSS_PCT:
        raise InputError(
            f"{listing(trace.file for trace in traces)}: almost no mass is lost from {from_C:.0f} to {to_C:.0f} °C, so "
            "there is nothing to model. Check --from-C, --to-C and --mass-column."
        )
    dry_pct = np.mean([_as_read_pct(curve, from_C if basis == "dry" else dry_C) for curve in ramps or curves])
    return Series(traces, from_C, to_C, basis, float(dry_pct), components, fractions, (*notes, *span_notes))


class _Span(NamedTuple):
    from_C: float
    to_C: float
    dry_C: float
    notes: list[str]


def _shared_span(ramps: Sequence[Curve], reading: Reading, basis: Basis) -> _Span:
    whole = [window(curve, reading.from_C, reading.to_C, "as-read") for curve in ramps]
    dry_C = dry_temperature_C(ramps)
    from_C = max(ramp.temperature_C[0] for ramp in whole)
    if basis == "dry" and reading.from_C is None:
        from_C = max(from_C, dry_C)
    ends_first = min(whole, key=lambda ramp: ramp.temperature_C[-1])
    to_C = ends_first.temperature_C[-1]
    if to_C - from_C < LEAST_RANGE_K:
        raise InputError(
            f"{ends_first.file} ends at {to_C:.0f} °C and the series starts at {from_C:.0f} °C, so they share no "
            "range. Leave that file out, or set --from-C."
        )
    notes = []
    if (furthest := max(ramp.temperature_C[-1] for ramp in whole)) > to_C + NOTABLE_CUT_K:
        notes.append(f"{ends_first.file} ends at {to_C:.0f} °C, so all are cut there; others reach {furthest:.0f} °C.")
    return _Span(float(from_C), float(to_C), dry_C, notes)


def _span_of_programmes(curves: Sequence[Curve], reading: Reading, basis: Basis) -> _Span:
    """A hold below the usual dry temperature is itself what is being studied."""
    start_C = min(float(curve.temperature_C[0]) for curve in curves)
    highest_C = [float(curve.temperature_C.max()) for curve in curves]
    dry_C = max(start_C, USUAL_DRY_C) if min(highest_C) > USUAL_DRY_C + NOTABLE_CUT_K else start_C
    from_C = (dry_C if basis == "dry" else start_C) if reading.from_C is None else reading.from_C
    return _Span(from_C, max(highest_C) if reading.to_C is None else reading.to_C, dry_C, [])


def parse_fractions(typed: Sequence[str], components: Sequence[str]) -> np.ndarray:
    """Fractions that sum to 1, from words such as PE=70."""
    if len(components) == 1:
        if typed:
            raise InputError("This run has one composition. Leave out --fractions, or fit with --composition.")
        return np.ones(1)
    places, fractions = {loose(name): place for place, name in enumerate(components)}, np.zeros(len(components))
    remedy = f"Give amounts of {listing(components)}, such as --fractions {components[0]}=70,{components[1]}=30."
    for word in typed:
        name, _, amount = word.rpartition("=")
        if name and loose(name) not in places:
            raise InputError(f"This run has no component {name!r}. {suggest(name, components)}")
        try:
            fractions[places[loose(name)]] = float(amount)
        except (KeyError, ValueError):
            raise InputError(f"{word!r} is not a component and its amount. {remedy}") from None
    if not _adds_up(fractions):
        raise InputError(f"The fractions must add up to 100, or to 1. {remedy}")
    return np.asarray(fractions / fractions.sum())


def _require_one_material(ramps: Sequence[Trace]) -> None:
    """Runs of one file at one rate must be replicates."""
    for same in by_rate(ramps_among(ramps)):
        masses = np.array([averaged([ramp]).mass_pct for ramp in same])
        if np.ptp(masses, axis=0).max() > REPLICATES_AGREE_PCT:
            raise InputError(
                f"{listing(ramp.file for ramp in same)} are at one rate but look like different materials. "
                "Choose one with --mass-column, or give each its own file."
            )


def _adds_up(fractions: np.ndarray) -> bool:
    return bool(fractions.min() >= 0 and is_whole(fractions.sum(), ROUNDING_OF_SHARES))


def _as_read_pct(curve: Curve, at_C: float) -> float:
    return float(100 * on_first_reaching(np.array([at_C]), curve.temperature_C, curve.mass)[0] / curve.mass[0])


def _read_composition(path: Path, files: Sequence[Path]) -> tuple[list[Path], tuple[str, ...], np.ndarray]:
    table = read_table(path, wanted=["file"], labels=["file"])
    listed = [path.parent / name for name in table.text("file").fillna("")]
    components = tuple(str(name) for name in table.frame.columns if name != table.column("file"))
    if len(components) < 2:
        raise InputError(f"{path.name} needs a column for each of at least two components, beside `file`.")
    fractions = np.nan_to_num(np.column_stack([table.numbers(name) for name in components]))
    for line, row in zip(table.lines, fractions, strict=True):
        if not _adds_up(row):
            raise InputError(f"{path.name}, line {line}: the fractions add up to {row.sum():g}. Make that 100, or 1.")
    names = {file.name for file in listed}
    if missing := [file.name for file in files if file.name not in names]:
        raise InputError(f"{path.name} does not list {listing(missing)}. Add a row for each file.")
    chosen = fractions[[_row_of(file, listed, path.name) for file in files]] if files else fractions
    return list(files) or listed, components, chosen / chosen.sum(axis=1, keepdims=True)


def _row_of(file: Path, listed: Sequence[Path], source: str) -> int:
    """By its name, or where several rows have that, by its folder too."""
    rows = [row for row, each in enumerate(listed) if each.name == file.name]
    if len(rows) > 1:
        rows = [row for row in rows if listed[row].resolve() == file.resolve()]
    if len(rows) != 1:
        raise InputError(f"{source} has several rows for files called {file.name}. Give {file} one, with its folder.")
    return rows[0]
