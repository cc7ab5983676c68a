"""Results go to stdout; notes and progress go to stderr."""

import json
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from jaxmodels.errors import InputError

if TYPE_CHECKING:
    import pandas as pd


def tell(lines: Iterable[str]) -> None:
    for line in lines:
        print(line, file=sys.stderr)


def print_json(document: Any) -> None:
    print(json.dumps(document, indent=2, allow_nan=False))


def print_table(frame: "pd.DataFrame") -> None:
    print(frame.to_string(index=False, na_rep="", float_format="{:.4g}".format))


def require_out(out: Path | None) -> Path:
    if out is None:
        raise InputError("Name the folder for the results with --out.")
    return out


def check_out(out: Path | None, *inputs: Path, drawing: bool = False) -> None:
    """Refuse a file that cannot be written, or that would replace an input, before any work is done."""
    if out is None:
        return
    if drawing and out.suffix.lower() not in (".png", ".svg", ".pdf"):
        raise InputError(f"{out.name} must end in .png, .svg or .pdf. Change --plot.")
    if out.is_dir() or not out.parent.is_dir():
        raise InputError(
            f"{out} {'is a folder' if out.is_dir() else 'is in a folder that does not exist'}. Name another file."
        )
    if any(out.resolve() == path.resolve() for path in inputs):
        raise InputError(f"{out} is also an input, and would be lost. Give --out another name.")


def deliver(table: "pd.DataFrame | Iterable[pd.DataFrame]", out: Path | None, as_json: bool) -> None:
    """A table, whole or in pieces: to a file of the kind that its name says, or on the screen as CSV or JSON."""
    import pandas as pd

    from jaxmodels.store.files import write_atomically
    from jaxmodels.tables.writing import BINARY_ENDINGS, records, to_binary, to_csv

    frames, rows = [table] if isinstance(table, pd.DataFrame) else table, list[int]()

    def csv() -> Iterator[str]:
        for frame in frames:
            yield to_csv(frame, header=not rows)
            rows.append(len(frame))

    if out:
        if (ending := out.suffix.lower()) in BINARY_ENDINGS:
            rows.append(len(whole := pd.concat(frames)))
            write_atomically(out, to_binary(whole, ending))
        else:
            write_atomically(out, csv())
        if as_json:
            print_json({"out": str(out), "rows": sum(rows)})
    elif as_json:
        print("[")
        for number, frame in enumerate(frames):
            print("," * bool(number) + json.dumps(records(frame), indent=2, allow_nan=False)[1:-1].strip("\n"))
        print("]")
    else:
        sys.stdout.writelines(csv())
