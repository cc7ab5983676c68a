"""`export`."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from .options import AsJson, RunPath, Single
from .output import show, show_json, tell


def export(
    run: RunPath,
    to: Annotated[str, typer.Option(help="python, excel, c, matlab or onnx.")],
    out: Annotated[Path, typer.Option(help="The file to write.")],
    single: Single = False,
    as_json: AsJson = False,
) -> None:
    """Write the model as code, a workbook or ONNX, to use without jaxmodels."""
    from jaxmodels.export import export

    exported = export(run, to.lower(), out, single)
    tell(exported.notes)
    if as_json:
        show_json(asdict(exported))
        return
    show(f"Wrote {out} ({exported.bytes / 1000:,.0f} kB).")
    if exported.equations:
        show("It also shows the equation.")
