"""From a run to one exported file."""

from dataclasses import dataclass
from importlib import import_module
from pathlib import Path

from jaxmodels.errors import InputError, listing, suggest
from jaxmodels.export.equation import equations
from jaxmodels.export.program import lower
from jaxmodels.features.formulas import formula_name
from jaxmodels.model.derived import molecule_columns
from jaxmodels.runs.outputs import check_output, write_output
from jaxmodels.runs.run import OpenedRun, Run
from jaxmodels.store.reads import noting_reads

# Each is a module here with `translate(program, out)`.
ENDINGS = {"python": ".py", "excel": ".xlsx", "c": ".c", "matlab": ".m", "onnx": ".onnx"}
FORMATS = tuple(ENDINGS)
OPENED_BY_ENDING = ("excel", "matlab")


@dataclass(frozen=True)
class Exported:
    out: str
    to: str
    bytes: int
    inputs: list[str]
    targets: list[str]
    equations: dict[str, list[str]]  # for each target whose model is one network, polynomial or formula
    notes: list[str]


@noting_reads()
def export(run: str | Path | OpenedRun, to: str, out: str | Path, single: bool = False) -> Exported:
    """Write a run's model in a form that works without jaxmodels.

    Args:
        run: An opened run, or its folder.
        to: The format, one of `FORMATS`.
        out: The file to write.
        single: Use the one small model, not the blend.
    """
    if to not in FORMATS:
        raise InputError(f"There is no export to {to!r}. {suggest(to, FORMATS)}")
    opened, out = Run.open(run), Path(out)
    model = opened.model
    check_output(out)
    is_something_else = out.is_file() and out.stat().st_size > 0
    if out.suffix.lower() != ENDINGS[to] and (to in OPENED_BY_ENDING or is_something_else):
        raise InputError(f"{out.name} must end in {ENDINGS[to]}. Change --out.")
    program = lower(model, single)
    write_output(out, import_module(f"jaxmodels.export.to_{to}").translate(program, out))
    return Exported(
        out=str(out),
        to=to,
        bytes=out.stat().st_size,
        inputs=[column.name for column in model.inputs],
        targets=[target.name for target in model.targets],
        equations={each.target: each.lines for each in equations(program)},
        notes=_notes(opened),
    )


def _notes(run: Run) -> list[str]:
    notes = []
    if molecules := molecule_columns(run.model.derived):
        notes.append(
            f"The export cannot read SMILES. It takes the features worked out from {listing(map(repr, molecules))} "
            f"as inputs, named as in {run.folder.path / 'data.parquet'}."
        )
    if formulas := [repr(formula_name(each)) for each in run.model.derived if not each.is_molecular]:
        notes.append(f"The export takes these as inputs, to be worked out beforehand: {listing(formulas)}.")
    return notes
