"""Results go to stdout; notes and progress go to stderr. A reader that goes away, as `head` does, stops no work."""

import json
import os
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, TextIO

from jaxmodels.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

    from jaxmodels.report.charts import Chart

PLOT_ENDINGS = (".png", ".svg", ".pdf")


def tell(lines: Iterable[str]) -> None:
    _write(sys.stderr, (f"{line}\n" for line in lines))


def show(*blocks: "str | pd.DataFrame") -> None:
    """Lines and tables, for people."""
    _write(sys.stdout, (f"{block if isinstance(block, str) else _aligned(block)}\n" for block in blocks))


def show_json(document: object) -> None:
    show(json.dumps(document, indent=2, allow_nan=False))


def check_out(out: Path | None) -> None:
    """Call it once the inputs are read, and before any long work."""
    from jaxmodels.runs.outputs import check_output

    if out:
        check_output(out)


def check_plot(plot: Path | None, folder_to_come: Path | None = None) -> None:
    if plot and plot.suffix.lower() not in PLOT_ENDINGS:
        raise InputError(f"{plot.name} must end in .png, .svg or .pdf. Change --plot.")
    if plot and (plot.parent != folder_to_come or plot.parent.exists()):
        check_out(plot)


def save_plot(charts: "list[Chart]", plot: Path) -> None:
    from jaxmodels.report.still import as_files
    from jaxmodels.runs.outputs import write_output

    (content,) = as_files(charts, plot.suffix.lower().removeprefix("."))
    write_output(plot, content)


def deliver(table: "pd.DataFrame | Iterable[pd.DataFrame]", out: Path | None, as_json: bool) -> None:
    """A table, whole or in pieces: to a file of the kind that its name says, or on the screen as CSV or JSON."""
    import pandas as pd

    pieces = [table] if isinstance(table, pd.DataFrame) else table
    if out:
        rows = _save_table(pieces, out)
        if as_json:
            show_json({"out": str(out), "rows": rows})
    else:
        _write(sys.stdout, _json_list(pieces) if as_json else _csv(pieces))


def _save_table(pieces: "Iterable[pd.DataFrame]", out: Path) -> int:
    import pandas as pd

    from jaxmodels.runs.outputs import write_output
    from jaxmodels.tables.writing import BINARY_ENDINGS, to_binary

    lengths = []

    def counted() -> Iterator[pd.DataFrame]:
        for piece in pieces:
            lengths.append(len(piece))
            yield piece

    ending = out.suffix.lower()
    write_output(out, to_binary(pd.concat(counted()), ending) if ending in BINARY_ENDINGS else _csv(counted()))
    return sum(lengths)


def _csv(pieces: "Iterable[pd.DataFrame]") -> Iterator[str]:
    from jaxmodels.tables.writing import to_csv

    return (to_csv(piece, header=number == 0) for number, piece in enumerate(pieces))


def _json_list(pieces: "Iterable[pd.DataFrame]") -> Iterator[str]:
    from jaxmodels.tables.writing import records

    yield "[\n"
    for number, piece in enumerate(pieces):
        listed = json.dumps(records(piece), indent=2, allow_nan=False)
        yield ("," if number else "") + listed.removeprefix("[").removesuffix("]").strip("\n") + "\n"
    yield "]\n"


def _aligned(table: "pd.DataFrame") -> str:
    return table.to_string(index=False, na_rep="", float_format="{:.4g}".format)


def _write(stream: TextIO | None, texts: Iterable[str]) -> None:
    if stream is None:  # it was closed before the process began
        return
    try:
        stream.writelines(texts)
        stream.flush()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())  # as Python's manual advises
