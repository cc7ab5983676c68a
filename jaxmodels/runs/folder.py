"""Reading the files of a finished run."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from jaxmodels.errors import DamagedRunError, InputError
from jaxmodels.runs.manifest import MANIFEST, Manifest, read_manifest
from jaxmodels.store.codec import decode
from jaxmodels.store.reads import note_read

T = TypeVar("T")


@dataclass(frozen=True)
class RunFolder:
    path: Path
    manifest: Manifest

    @classmethod
    def open(cls, path: Path) -> "RunFolder":
        manifest = read_manifest(path)
        if manifest is None:
            cause = f"is not a run folder: it has no {MANIFEST}" if path.exists() else "does not exist"
            raise InputError(f"{path} {cause}. Name the folder that was given to --out.")
        if manifest.failure:
            raise InputError(f"{path} is a run that failed: {manifest.failure}")
        if not manifest.finished:
            raise InputError(f"{path} is an unfinished run. Repeat the command that started it, and it will go on.")
        note_read(path / MANIFEST)
        return cls(path, manifest)

    def read(self, name: str, kind: type[T]) -> T:
        with self.reading(name) as path:
            return decode(kind, path.read_bytes())

    @contextmanager
    def reading(self, name: str) -> Iterator[Path]:
        """The path of one of the run's files. Whatever goes wrong in parsing it is put down to the file."""
        self.check(name)
        try:
            yield self.path / name
        except (ValueError, LookupError, TypeError, AttributeError):
            raise self._damage(name, "has been edited or damaged") from None

    def check(self, name: str) -> None:
        if not (self.path / name).is_file():
            raise self._damage(name, "is missing")
        if self.manifest.is_changed(self.path / name):
            raise self._damage(name, "has been edited or damaged")

    def _damage(self, name: str, fault: str) -> DamagedRunError:
        return DamagedRunError(f"{self.path / name} {fault}. Copy the run again, or repeat the command that made it.")
