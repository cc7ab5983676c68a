"""From a run to one exported file."""

from dataclasses import dataclass
from importlib import import_module
from pathlib import Path

from jaxmodels.errors import InputError, listing, suggest
from jaxmodels.export.equation import equations
from jaxmodels.export.program import lower
from jaxmodels.search.runs import Results, Run
from jaxmodels.store.files import write_atomically
from jaxmodels.store.folder import LOCK, MANIFEST, RunFolder

# Each is a module here with `translate(program, out)`. Excel and MATLAB open a file only by its ending.
FORMATS = ("python", "excel", "c", "matlab", "onnx")
ENDINGS = {"excel": ".xlsx", "matlab": ".m"}
INSTEAD = {
    "tga": "Give its steps.csv to a simulation code, or use `jaxmodels tga predict`.",
    "diffusion": "Its result is the table of diffusivities in fits.csv.",
}


@dataclass(frozen=True)
class Exported:
    out: str
    to: str
    bytes: int
    inputs: list[str]
    targets: list[str]
    equations: dict[str, list[str]]  # for each target whose model is one network
    notes: list[str]


def export(run: str | Path | Results, to: str, out: str | Path, single: bool = False) -> Exported:
    """Write the run's model, or its single network, to `out` in one of `FORMATS`."""
    if to not in FORMATS:
        raise InputError(f"There is no export to {to!r}. {suggest(to, FORMATS)}")
    folder, out = run.folder if isinstance(run, Results) else RunFolder.open(Path(run)), Path(out)
    if (kind := folder.manifest.kind) not in Run.KINDS:
        raise InputError(f"{folder.path} is a {kind} run, which has no model to export. {INSTEAD.get(kind, '')}")
    model = Run(folder).model
    if out.resolve() in {(folder.path / name).resolve() for name in (MANIFEST, LOCK, *folder.manifest.files)}:
        raise InputError(f"{out} is part of the run, and would be lost. Give --out another name.")
    if to in ENDINGS and out.suffix.lower() != ENDINGS[to]:
        raise InputError(f"{out.name} must end in {ENDINGS[to]}. Change --out.")
    program = lower(model, single)
    write_atomically(out, import_module(f"jaxmodels.export.to_{to}").translate(program, out))
    notes = []
    if model.derived:
        columns = listing(dict.fromkeys(repr(each.column) for each in model.derived))
        notes.append(
            f"The export cannot read SMILES. It takes the features worked out from {columns} as inputs, "
            f"named as in {folder.path / 'data.parquet'}."
        )
    return Exported(
        str(out),
        to,
        out.stat().st_size,
        [column.name for column in model.inputs],
        [target.name for target in model.targets],
        {each.target: each.lines for each in equations(program)},
        notes,
    )
