"""The run folder. `run.json` says what it is for; it is marked finished only after everything else is written."""

import json
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field, replace
from importlib import metadata
from pathlib import Path
from typing import Any, TypeVar

from filelock import FileLock, Timeout

from jaxmodels.errors import InputError, listing
from jaxmodels.store.codec import decode
from jaxmodels.store.files import UNFINISHED, Content, write_atomically

FORMAT = 1
MANIFEST, LOCK, JOBS = "run.json", ".lock", "jobs"
REPORT, FIGURES = "report.html", "figures/[0-9][0-9]-*.??g"
LIBRARIES = (
    *("jaxmodels", "jax", "flax", "optax", "numpy", "scipy", "pandas", "scikit-learn", "xgboost", "xgboost-cpu"),
    *("rdkit", "mordredcommunity", "pyscf"),
)

T = TypeVar("T")


@dataclass(frozen=True)
class Manifest:
    kind: str  # the workflow that wrote the run
    spec: dict[str, Any]  # every setting, defaults included
    data_hash: str
    versions: dict[str, str] = field(default_factory=dict)
    format: int = FORMAT
    finished: bool = False
    files: tuple[str, ...] = ()  # what the run wrote, so that --overwrite removes nothing else


@dataclass(frozen=True)
class RunFolder:
    path: Path
    manifest: Manifest

    @classmethod
    def open(cls, path: Path) -> "RunFolder":
        """A finished run."""
        manifest = _read_manifest(path)
        if manifest is None:
            cause = f"is not a run folder: it has no {MANIFEST}" if path.exists() else "does not exist"
            raise InputError(f"{path} {cause}. Name the folder that was given to --out.")
        if not manifest.finished:
            raise InputError(f"{path} is an unfinished run. Repeat the command that started it, and it will go on.")
        return cls(path, manifest)

    @property
    def jobs(self) -> Path:
        return self.path / JOBS

    def read(self, name: str, kind: type[T]) -> T:
        with self.reading(name) as path:
            return decode(kind, path.read_bytes())

    @contextmanager
    def reading(self, name: str) -> Iterator[Path]:
        try:
            yield self.path / name
        except (OSError, ValueError):
            raise InputError(f"{self.path / name} is missing or damaged. Copy the run again, or repeat it.") from None

    def finish(self, files: Mapping[str, Content]) -> "RunFolder":
        """Write the results, mark the run finished and drop the stored jobs."""
        for name, content in files.items():
            write_atomically(self.path / name, content)
        finished = RunFolder(self.path, replace(self.manifest, finished=True, files=tuple(files)))
        finished.save_manifest()
        shutil.rmtree(self.jobs, ignore_errors=True)
        return finished

    def save_manifest(self) -> None:
        write_atomically(self.path / MANIFEST, json.dumps(asdict(self.manifest), indent=2))


@contextmanager
def claim(
    path: Path, kind: str, spec: dict[str, Any], data_hash: str, overwrite: bool = False, aside: tuple[str, ...] = ()
) -> Iterator[RunFolder]:
    """Hold the folder for one command: a new run, or the same run again. Settings named in `aside` may differ."""
    entries = {entry.name for entry in path.glob("*") if entry.name != LOCK and entry.suffix != UNFINISHED}
    if path.is_file() or (entries and MANIFEST not in entries):
        raise InputError(f"{path} already exists and is not a run folder. Give --out a new or empty folder.")
    made = [folder for folder in (path, *path.parents) if not folder.exists()]
    lock = FileLock(path / LOCK, timeout=0)
    try:
        path.mkdir(parents=True, exist_ok=True)
        lock.acquire()
    except Timeout:
        raise InputError(f"Another command is writing to {path}. Wait for it, or give --out another folder.") from None
    except OSError as error:
        raise InputError(f"{path} cannot be written: {error.strerror}. Give --out another folder.") from None
    try:
        found = _read_manifest(path)
        wanted = Manifest(kind, json.loads(json.dumps(spec)), data_hash, _versions())
        differences = _differences(found, wanted, aside) if found else []
        if differences and not overwrite:
            raise InputError(
                f"{path} holds another run, which differs in {listing(differences)}. "
                "Give --out another folder, or add --overwrite."
            )
        folder = RunFolder(path, found if found and not overwrite else wanted)
        if folder.manifest is wanted:
            folder.save_manifest()
            if found:
                for stale in [*(path / Path(name).name for name in found.files), *path.glob(FIGURES), path / REPORT]:
                    stale.unlink(missing_ok=True)
        for draft in [*path.glob(f".*{UNFINISHED}"), *folder.jobs.glob(f".*{UNFINISHED}")]:
            draft.unlink()
        if not folder.manifest.finished:
            folder.jobs.mkdir(exist_ok=True)
        yield folder
    except InputError:
        if made:  # the same command would fail again, so there is nothing to resume
            shutil.rmtree(path)
        elif not entries:
            shutil.rmtree(path / JOBS, ignore_errors=True)
            (path / MANIFEST).unlink(missing_ok=True)
        with suppress(OSError):
            for parent in made[1:]:
                parent.rmdir()
        raise
    finally:
        lock.release()


def _differences(found: Manifest, wanted: Manifest, aside: tuple[str, ...]) -> list[str]:
    if found.kind != wanted.kind:
        return ["its command"]
    settings = [name for name, value in wanted.spec.items() if name not in aside and found.spec.get(name) != value]
    return settings or (["its data"] if found.data_hash != wanted.data_hash else [])


def _read_manifest(path: Path) -> Manifest | None:
    try:
        text = (path / MANIFEST).read_bytes()
        if json.loads(text)["format"] <= FORMAT:
            return decode(Manifest, text)
    except (FileNotFoundError, NotADirectoryError):
        return None
    except (ValueError, KeyError, TypeError):
        raise InputError(f"{path / MANIFEST} is damaged. Copy the run again, or use another folder.") from None
    raise InputError(f"{path} was written by a later version of jaxmodels. Upgrade to open it.")


def _versions() -> dict[str, str]:
    versions = {}
    for name in LIBRARIES:
        with suppress(metadata.PackageNotFoundError):
            versions[name] = metadata.version(name)
    return versions
