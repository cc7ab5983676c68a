"""Instrument files to curves. A vendor's `read` returns None for a layout that is not its own."""

from pathlib import Path

from jaxmodels.tables.files import decode, read_bytes
from jaxmodels.tables.workbook import Workbook, cell_text, is_workbook
from jaxmodels.tga.curve import Curve
from jaxmodels.tga.readers import mettler, netzsch, perkinelmer, plain, setaram, ta_trios, ta_universal
from jaxmodels.tga.readers.blank import subtract_blank
from jaxmodels.tga.readers.columns import to_curve
from jaxmodels.tga.readers.export import Export
from jaxmodels.tga.settings import Reading

__all__ = ["read_curve"]

_VENDORS = (netzsch.read, ta_universal.read, ta_trios.read, perkinelmer.read, mettler.read, setaram.read)
_AS_WRITTEN = Reading()


def read_curve(path: Path, reading: Reading = _AS_WRITTEN) -> Curve:
    """The run in a vendor's export or a plain table.

    Args:
        path: The file.
        reading: Columns and units that the file leaves in doubt, and a blank to subtract.
    """
    curve = to_curve(_read_export(path, reading), path.name, reading)
    if reading.blank is None:
        return curve
    blank = read_curve(reading.blank, reading.model_copy(update={"blank": None}))
    return subtract_blank(curve, blank)


def _read_export(path: Path, reading: Reading) -> Export:
    lines = _lines(path)
    for read in _VENDORS:
        if export := read(lines, path.name):
            return export
    return plain.read(lines, path, reading)


def _lines(path: Path) -> list[str]:
    """The lines of a text file, or of a workbook as it would be saved with tabs."""
    data = read_bytes(path)
    if data.startswith(b"PAR1"):  # Parquet is always a plain table
        return []
    if not is_workbook(data):
        return decode(data, path.name).split("\n")
    book = Workbook(data, path.name)
    is_trios = ta_trios.DETAILS_SHEET in book.names
    lines = []
    for name in book.names:
        if name == ta_trios.DETAILS_SHEET:
            continue
        if is_trios:
            lines.append(ta_trios.STEP)
        lines += ["\t".join(map(cell_text, row)) for row in book.rows(name)]
    return lines
