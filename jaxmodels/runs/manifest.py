"""`run.json`: what a folder is for, what it was made from, and which of its files are the run's own."""

import json
import os
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from importlib import metadata
from pathlib import Path

from jaxmodels.errors import InputError
from jaxmodels.runs.migrations import FORMAT, upgraded_manifest
from jaxmodels.store.codec import Json, decode
from jaxmodels.store.files import checksum, opening_checksum, write_atomically

MANIFEST = "run.json"
SUMMARY = "summary.json"
MODEL = "model.json"
REPORT = "report.html"
FIGURES = "figures/[0-9][0-9]-*.??g"
DRAWN = ".drawn.json"  # the checksums of those two
LOCK = ".lock"
JOBS = "jobs"
STAGING = ".staging"
LIBRARIES = (
    *("jaxmodels", "jax", "flax", "optax", "numpy", "scipy", "pandas", "scikit-learn", "xgboost", "xgboost-cpu"),
    *("rdkit", "mordredcommunity", "pyscf"),
)


@dataclass(frozen=True)
class Source:
    """A file that a run was made from."""

    path: str  # from the run's folder, so that the two may move together
    checksum: str = ""
    opening: str = ""  # the checksum of its first lines

    @classmethod
    def of(cls, file: Path, run: Path) -> "Source":
        same_drive = file.drive == run.resolve().drive
        path = Path(os.path.relpath(file, run.resolve())) if same_drive else file
        return cls(path.as_posix(), checksum(file), opening_checksum(file))


@dataclass(frozen=True)
class Manifest:
    kind: str  # the workflow that opens the run
    spec: Json  # every setting, defaults included
    data_hash: str
    versions: dict[str, str] = field(default_factory=dict)
    format: int = FORMAT
    finished: bool = False
    failure: str = ""  # why the run cannot be finished as it was asked for
    sources: tuple[Source, ...] = ()
    files: tuple[str, ...] = ()  # what the run wrote, so that replacing it removes nothing else
    checksums: dict[str, str] = field(default_factory=dict)  # of those files

    def save(self, folder: Path) -> None:
        write_atomically(folder / MANIFEST, json.dumps(asdict(self), indent=2))

    def results_in(self, folder: Path) -> list[Path]:
        """The run's own files that are there."""
        return [path for name in self.files if (path := folder / Path(name).name).is_file()]

    def is_changed(self, file: Path) -> bool:
        """Whether one of the run's files is known to differ from what the run wrote."""
        return file.name in self.checksums and checksum(file) != self.checksums[file.name]


def read_manifest(folder: Path) -> Manifest | None:
    """None if the folder holds no run."""
    try:
        document = json.loads((folder / MANIFEST).read_bytes())
        if document["format"] <= FORMAT:
            return decode(Manifest, json.dumps(upgraded_manifest(document)).encode())
    except (FileNotFoundError, NotADirectoryError):
        return None
    except (ValueError, KeyError, TypeError, AttributeError):
        raise InputError(f"{folder / MANIFEST} is damaged. Copy the run again, or use another folder.") from None
    raise InputError(f"{folder} was written by a later version of jaxmodels. Upgrade to open it.")


def installed_versions() -> dict[str, str]:
    versions = {}
    for name in LIBRARIES:
        with suppress(metadata.PackageNotFoundError):
            versions[name] = metadata.version(name)
    return versions
