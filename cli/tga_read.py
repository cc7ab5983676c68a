"""`tga read`."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from jaxmodels.datasets import locate_all

from jaxmodels.settings import settle
from jaxmodels.tga.settings import Reading

from .options import AsJson, Plot, given, options_from
from .output import check_plot, save_plot, show, show_json, tell

if TYPE_CHECKING:
    from jaxmodels.tga.analysis import Analysis, Replicates
    from jaxmodels.tga.curve import Curve

Files = Annotated[list[Path], typer.Argument(help="Instrument exports, or tables of time, temperature and mass.")]
_TABULATED = ["file", "rows", "heating_rate_K_min", "dtg_peak_C", "onset_C", "t5_C", "t50_C", "residue_pct"]


@options_from(Reading)
def read(files: Files, plot: Plot = None, as_json: AsJson = False, **options: object) -> None:
    """Read TGA files: the heating rate, DTG peaks, onset, T5, T50, stages and residue of each."""
    import pandas as pd

    from jaxmodels.tga.analysis import analyse, replicates
    from jaxmodels.tga.doubts import without_copies
    from jaxmodels.tga.readers import read_each

    reading = settle(Reading, given(options))
    by_file = read_each(locate_all(files), reading)
    curves = [curve for found in by_file for curve in found]
    originals, copy_notes = without_copies(curves)
    check_plot(plot)
    analyses = [analyse(curve, reading) for curve in curves]
    alone = [found[0] for found in by_file if len(found) == 1]  # samples that share a file are seldom replicates
    groups = replicates(
        [each for curve, each in zip(curves, analyses, strict=True) if curve in originals and curve in alone]
    )
    if plot:
        from jaxmodels.tga.figures import measured_curves
        from jaxmodels.tga.traces import trace_of

        basis = reading.basis or "as-read"
        save_plot(measured_curves([trace_of(curve, reading.from_C, reading.to_C, basis) for curve in curves]), plot)
    tell([*(f"{curve.file}: {note}" for curve in curves for note in curve.notes), *copy_notes])
    if as_json:
        group_of = {file: asdict(group) for group in groups for file in group.files}
        show_json(
            [
                asdict(analysis)
                | {"columns": curve.columns, "notes": curve.notes, "replicates": group_of.get(curve.file)}
                for curve, analysis in zip(curves, analyses, strict=True)
            ]
        )
        return
    show(pd.DataFrame(map(asdict, analyses))[_TABULATED].astype(dict.fromkeys(_TABULATED[2:], float)))
    for paragraph in (*map(_details, curves, analyses), *map(_spread, groups)):
        show("\n" + "\n  ".join(paragraph))


def _details(curve: "Curve", analysis: "Analysis") -> list[str]:
    peaks = [f"{peak.temperature_C:.1f} °C ({peak.loss_pct_K:.2g} %/K)" for peak in analysis.peaks]
    lines = [
        curve.file,
        "Columns: " + ", ".join(f"{quantity} from {label}" for quantity, label in curve.columns.items()),
        f"Mass: {analysis.first_mass:g} to {analysis.last_mass:g} {analysis.mass_unit}",
        f"Used: {analysis.from_C:.1f} to {analysis.to_C:.1f} °C, {analysis.basis} basis",
        f"Peaks: {', '.join(peaks) or 'none'}",
    ]
    if hold := analysis.hold:
        lines.append(f"Held at {hold.temperature_C:.1f} °C from {hold.reached_s:,.0f} to {hold.ends_s:,.0f} s")
        losses = {"5%": hold.loss5_s, "Half": hold.loss50_s}
        lines += [f"{share} of the mass is gone after {time_s:,.0f} s" for share, time_s in losses.items() if time_s]
    for stage in analysis.stages:
        span = "" if stage.from_C is None else f" lost from {stage.from_C:.0f} to {stage.to_C:.0f} °C"
        lines.append(f"{stage.name.capitalize()}: {stage.mass_pct:.2f}%{span}")
    if analysis.moisture_pct and analysis.t5_dry_C and analysis.t5_as_read_C:
        lines.append(f"T5: {analysis.t5_dry_C:.1f} °C dry, {analysis.t5_as_read_C:.1f} °C as read")
    return lines


def _spread(group: "Replicates") -> list[str]:
    title = f"{len(group.files)} runs at {group.heating_rate_K_min:.3g} K/min, mean ± standard deviation"
    return [title, *(f"{name}: {mean:.1f} ± {group.sd[name]:.2f}" for name, mean in group.mean.items())]
