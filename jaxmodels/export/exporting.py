"""From a run to one exported file."""

from dataclasses import dataclass
from importlib import import_module
from pathlib import Path

from jaxmodels.errors import InputError, listing, suggest
from jaxmodels.export.equation import equations
from jaxmodels.export.program import lower
from jaxmodels.search.runs import Results, Run
from jaxmodels.search.spec import PATHS
from jaxmodels.store.files import write_atomically
from jaxmodels.store.folder import LOCK, MANIFEST, RunFolder

# Each is a module here with `translate(program, out)`.
ENDINGS = {"python": ".py", "excel": ".xlsx", "c": ".c", "matlab": ".m", "onnx": ".onnx"}
FORMATS = tuple(ENDINGS)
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
    tables = [Path(name) for key in PATHS if (name := folder.manifest.spec.get(key))]
    if out.resolve() in [table.resolve() for table in tables]:
        raise InputError(f"{out} is the run's own data, and would be lost. Give --out another name.")
    # Excel and MATLAB open a file only by its ending; a file that exists with another ending is no export.
    if out.suffix.lower() != ENDINGS[to] and (to in ("excel", "matlab") or (out.is_file() and out.stat().st_size)):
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
