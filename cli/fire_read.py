"""`fire read`."""

from pathlib import Path
from typing import Annotated

import typer
from jaxmodels.datasets import locate_all

from jaxmodels.errors import InputError
from jaxmodels.fire.cone_reading import Reading

from .options import AsJson, given, options_from
from .output import check_out, show, show_json, tell

THICKEST_MM = 1000


@options_from(Reading)
def read(
    files: Annotated[list[Path], typer.Argument(help="FAA, FSRI, FTT or NIST files, or tables of time and HRR.")],
    smiles: Annotated[str | None, typer.Option(help="The repeat unit of these specimens, for `fire fit`.")] = None,
    thickness: Annotated[float | None, typer.Option(help="In mm, for the files that do not say.")] = None,
    out: Annotated[Path | None, typer.Option(help="Also write a CSV file for `fire fit`.")] = None,
    as_json: AsJson = False,
    **options: object,
) -> None:
    """Read raw cone-calorimeter files: the ignition time, heat release and smoke of each test."""
    from jaxmodels.fire import cone
    from jaxmodels.runs.outputs import write_output
    from jaxmodels.tables.writing import records, to_csv

    if thickness is not None and not 0 < thickness < THICKEST_MM:
        raise InputError(f"--thickness cannot be {thickness:g}. Give it in mm, above 0.")
    tests = cone.read(locate_all(files), **given(options)).assign(smiles=smiles)
    check_out(out)
    if thickness:
        tests = tests.fillna({"thickness_mm": thickness})
    tell(
        f"{test['file']}: the peak of {test['phrr_kW_m2']:,.0f} kW/m² is a false spike. "
        f"Without it the peak is {test['phrr_without_spikes_kW_m2']:,.0f} kW/m²."
        for test in tests.to_dict("records")
        if "hrr_spike" in test["flags"]
    )
    tell(dict.fromkeys(f"{test['file']}: {test['notes']}" for test in tests.to_dict("records") if test["notes"]))
    if out:
        write_output(out, to_csv(tests.astype({"usable": int})))
        tell([f"Wrote {out}." + ("" if smiles else " Fill in its smiles column before `fire fit`.")])
    if as_json:
        return show_json(records(tests))
    show(tests.loc[:, :"test_id"].assign(flags=tests["flags"]))
