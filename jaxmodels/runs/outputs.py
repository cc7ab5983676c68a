"""The one way that a command writes a file which the user has named. It replaces no input, and no part of a run."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from jaxmodels.errors import InputError
from jaxmodels.runs.manifest import (
    DRAWN,
    FIGURES,
    JOBS,
    LOCK,
    MANIFEST,
    REPORT,
    STAGING,
    Manifest,
    Source,
    read_manifest,
)
from jaxmodels.store.files import Content, checksum, opening_checksum, write_atomically
from jaxmodels.store.reads import files_read

RAY_WORKING_DIRECTORIES = "working_dir_files"  # the folder in which it unpacks each
RUN_DEPTH = 2  # a run's files lie in its folder or one below, as do the runs of a sweep file


def write_output(out: Path, content: Content) -> None:
    check_output(out)
    write_atomically(out, content)


def check_output(out: Path) -> None:
    """Call it once the inputs are read, so that a name which `write_output` would refuse costs no work."""
    refuse_if_ray_deletes(out)
    if fault := _why_unwritable(out) or _why_precious(out):
        raise InputError(f"{out} {fault}. Name another file.")


def refuse_if_ray_deletes(out: Path) -> None:
    if RAY_WORKING_DIRECTORIES in out.resolve().parts:
        raise InputError(
            f"{out} is in this job's working directory, which Ray deletes. Give --out a path that starts with / or ~."
        )


def _why_unwritable(out: Path) -> str | None:
    if out.is_dir():
        return "is a folder"
    if not out.parent.is_dir():
        return "is in a folder that does not exist"
    if out.exists() and not out.is_file():
        return "is not an ordinary file"
    return None


def _why_precious(out: Path) -> str | None:
    for path in {out.resolve(), out.parent.resolve() / out.name}:  # a link, and what it leads to
        for folder, manifest in _runs_around(path):
            if _is_part_of(path, folder, manifest):
                return f"is part of the run in {folder}, and would be lost"
    if not out.exists():
        return None
    inputs = [path for path in files_read() if path.exists()]
    if any(map(out.samefile, inputs)):
        return "is also an input, and would be lost"
    runs_read = {folder: manifest for path in inputs for folder, manifest in _runs_around(path)}
    checksums = {checksum(out), opening_checksum(out)} - {""} if runs_read else set()
    for folder, manifest in runs_read.items():
        if any(
            {source.checksum, source.opening} & checksums or _stands_at(source, folder, out)
            for source in manifest.sources
        ):
            return f"is data that {folder} was made from, and would be lost"
    return None


def _runs_around(file: Path) -> Iterator[tuple[Path, Manifest]]:
    for folder in file.parents[:RUN_DEPTH]:
        with suppress(InputError, OSError):  # some other program's run.json
            if manifest := read_manifest(folder):
                yield folder, manifest


def _is_part_of(file: Path, run: Path, manifest: Manifest) -> bool:
    """Without regard to case, as on Windows and macOS."""
    inside = Path(str(file.relative_to(run)).lower())
    own = (MANIFEST, LOCK, JOBS, STAGING, REPORT, DRAWN, *manifest.files)
    return inside.parts[0] in own or inside.match(FIGURES)


def _stands_at(source: Source, run: Path, file: Path) -> bool:
    """If the source is no longer where the run last saw it, any file of its name may be it."""
    last_seen = run / source.path
    return file.samefile(last_seen) if last_seen.exists() else file.resolve().name == last_seen.name
