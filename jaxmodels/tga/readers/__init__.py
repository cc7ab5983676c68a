"""Instrument files to curves. A vendor's `read` gives an export for each sample, and none for another's layout."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import count
from pathlib import Path

from jaxmodels.errors import listing
from jaxmodels.tables.sheets import Lines, from_each_sheet, read_sheets
from jaxmodels.tga.curve import Curve
from jaxmodels.tga.doubts import doubts, without_copies
from jaxmodels.tga.readers import mettler, netzsch, perkinelmer, plain, setaram, ta_trios, ta_universal
from jaxmodels.tga.readers.blank import subtract_blank
from jaxmodels.tga.readers.mass import as_mass, stated_mass_mg
from jaxmodels.tga.readers.rows import Sample, to_samples
from jaxmodels.tga.settings import Reading

__all__ = ["read_curve", "read_curves"]

_VENDORS = (netzsch.read, ta_universal.read, ta_trios.read, perkinelmer.read, mettler.read, setaram.read)
_AS_WRITTEN = Reading()


def read_curves(path: Path, reading: Reading = _AS_WRITTEN) -> list[Curve]:
    """Every run in a vendor's export or a plain table: side by side, one under another, or on several sheets.

    Args:
        path: The file.
        reading: Columns and units that the file leaves in doubt, and a blank to subtract.
    """
    curves = _read(path, reading, is_blank=False)
    if reading.blank:
        blank = _read(reading.blank, reading, is_blank=True)[0]
        curves = [subtract_blank(curve, blank) for curve in curves]
    return [replace(curve, notes=(*curve.notes, *doubts(curve))) for curve in curves]


def read_curve(path: Path, reading: Reading = _AS_WRITTEN) -> Curve:
    """The first of `read_curves`, with a note if there are others.

    Args:
        path: The file.
        reading: Columns and units that the file leaves in doubt, and a blank to subtract.
    """
    first, *others = read_curves(path, reading)
    if not others:
        return first
    note = f"The file holds several runs; read the first. read_curves also gives {listing(c.file for c in others)}."
    return replace(first, notes=(*first.notes, note))


def read_each(paths: Sequence[Path], reading: Reading) -> list[list[Curve]]:
    """`read_curves` of each file. Tables know a curve by its name, so files that share one keep their folders in it."""
    return [
        [replace(curve, file=_telling_folders(path, paths) + curve.file) for curve in read_curves(path, reading)]
        for path in paths
    ]


def _telling_folders(path: Path, among: Sequence[Path]) -> str:
    """The fewest that tell the files of its name apart, such as "slow/"."""
    namesakes = {other.absolute().parts for other in among if other.name == path.name}
    depth = next(depth for depth in count(1) if len({parts[-depth:] for parts in namesakes}) == len(namesakes))
    return "".join(f"{folder}/" for folder in path.absolute().parts[-depth:-1])


def _read(path: Path, reading: Reading, is_blank: bool) -> list[Curve]:
    def in_sheet(lines: Lines, source: str) -> list[Sample]:
        exports = next(filter(None, (read(lines, source) for read in _VENDORS)), None)
        found = [
            each
            for export in exports or [plain.read(lines, source, reading)]
            for each in to_samples(export, source, reading)
        ]
        if is_blank:  # whose mass starts near zero in any case
            return found
        whole_mg = reading.sample_mass or stated_mass_mg(lines)
        return [each._replace(curve=as_mass(each.curve, whole_mg)) for each in found]

    by_sheet, notes = from_each_sheet(ta_trios.with_steps_joined(read_sheets(path)), path.name, in_sheet)
    curves = [
        replace(sample.curve, file=" ".join(filter(None, [sheet if len(by_sheet) > 1 else "", sample.name])))
        for sheet, samples in by_sheet.items()
        for sample in samples
    ]
    curves, _ = without_copies(curves)  # such as one mass in mg and in %
    names = [curve.file for curve in curves]
    return [
        replace(curve, file=_called(path.name, names, place), notes=(*curve.notes, *notes))
        for place, curve in enumerate(curves)
    ]


def _called(file: str, samples: list[str], place: int) -> str:
    if len(samples) == 1:
        return file
    is_distinct = samples[place] and samples.count(samples[place]) == 1
    return f"{file} [{samples[place] if is_distinct else f'{samples[place]} {place + 1}'.strip()}]"
