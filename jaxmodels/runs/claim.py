"""One command's hold on a run folder. Nothing else creates, replaces or removes a run's results.

A run that is there stays whole until its successor's files are all on the disk. Stored jobs are named by their content,
so the two can share `jobs/` meanwhile.
"""

import shutil
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path

from filelock import FileLock, Timeout

from jaxmodels.errors import InputError
from jaxmodels.runs.drawn import drawn_files, touched_up
from jaxmodels.runs.folder import RunFolder
from jaxmodels.runs.manifest import JOBS, LOCK, MANIFEST, STAGING, Manifest, read_manifest
from jaxmodels.runs.outputs import refuse_if_ray_deletes
from jaxmodels.store.codec import is_fingerprint
from jaxmodels.store.files import Content, checksum, is_draft, set_aside, write_atomically

# When a run turns out to be impossible, its jobs may still serve the corrected command. Fewer are not worth a folder.
WORTH_KEEPING_SECONDS = 30


@dataclass(frozen=True)
class Claim:
    path: Path
    found: Manifest | None  # of the run that is there already
    inputs: Sequence[Path]  # what the command has read

    @property
    def jobs(self) -> Path:
        return self.path / JOBS

    @contextmanager
    def working_on(self, wanted: Manifest) -> Iterator[None]:
        """Get ready for jobs. If the block finds the input bad, take back what was made here, and nothing else."""
        self._refuse_to_lose(self._old_results())
        is_vacant = self.found is None or bool(self.found.failure)
        had_jobs = self.jobs.exists()
        began = time.monotonic()
        if is_vacant:
            wanted.save(self.path)
        self.jobs.mkdir(exist_ok=True)
        for draft in filter(is_draft, [*self.path.iterdir(), *self.jobs.iterdir()]):
            draft.unlink()
        try:
            yield
        except InputError as error:
            if not had_jobs and time.monotonic() - began < WORTH_KEEPING_SECONDS:
                self._remove_jobs()
            if is_vacant and _entries(self.path) == {MANIFEST}:
                (self.path / MANIFEST).unlink()
            elif is_vacant:
                replace(wanted, failure=str(error)).save(self.path)
            raise

    def publish(self, wanted: Manifest, files: Mapping[str, Content]) -> tuple[RunFolder, dict[Path, Path]]:
        """Put the results in place. Also gives the new name of each file of the user's that stood in their way."""
        self._refuse_to_lose([self.path / name for name in files])
        with self._staged(files) as staging:
            checksums = {name: checksum(staging / name) for name in files}
            kept = {path: set_aside(path) for path in self._users_files(files)}
            old_results = self._old_results()
            # From here on, a crash leaves an unfinished run whose jobs are all stored.
            replace(wanted, files=tuple({*files, *(self.found.files if self.found else ())})).save(self.path)
            for path in old_results:
                path.unlink()
            for name in files:
                (staging / name).replace(self.path / name)
        finished = replace(wanted, finished=True, files=tuple(files), checksums=checksums)
        finished.save(self.path)
        self._remove_jobs()
        return RunFolder(self.path, finished), kept

    @contextmanager
    def _staged(self, files: Mapping[str, Content]) -> Iterator[Path]:
        staging = self.path / STAGING
        staging.mkdir(exist_ok=True)
        try:
            for name, content in files.items():
                write_atomically(staging / name, content)
            yield staging
        finally:
            shutil.rmtree(staging, ignore_errors=True)

    def _old_results(self) -> list[Path]:
        return [*self.found.results_in(self.path), *drawn_files(self.path)] if self.found else []

    def _users_files(self, new_names: Mapping[str, Content]) -> list[Path]:
        """Files about to go that no run wrote as they now are."""
        old_results = self._old_results()
        edited = []
        if self.found:
            edited = [*filter(self.found.is_changed, old_results), *touched_up(self.path, self.found)]
        in_the_way = [self.path / name for name in new_names if (self.path / name).exists()]
        return [*edited, *(path for path in in_the_way if path not in old_results)]

    def _refuse_to_lose(self, doomed: Sequence[Path]) -> None:
        inputs = [path for path in self.inputs if path.exists()]
        for path in doomed:
            if path.exists() and any(map(path.samefile, inputs)):
                raise InputError(f"{path} is an input of this command, and would be lost. Give --out another folder.")

    def _remove_jobs(self) -> None:
        for path in self.jobs.iterdir():
            if is_fingerprint(path.name) or is_draft(path):
                path.unlink(missing_ok=True)
        with suppress(OSError):  # it holds something of the user's
            self.jobs.rmdir()


@contextmanager
def claim(path: Path, inputs: Sequence[Path]) -> Iterator[Claim]:
    """Lock a folder that is new, empty or a run's. One that is made here and then left empty is removed again."""
    refuse_if_ray_deletes(path)
    entries = _entries(path)
    if (path.exists() and not path.is_dir()) or (entries and MANIFEST not in entries):
        raise InputError(f"{path} already exists and is not a run folder. Give --out a new or empty folder.")
    made = [folder for folder in (path, *path.parents) if not folder.exists()]
    lock = _locked(path)
    try:
        yield Claim(path, read_manifest(path), inputs)
    finally:
        lock.release()
        if not _entries(path):
            with suppress(OSError):
                (path / LOCK).unlink(missing_ok=True)
                for folder in made:
                    folder.rmdir()


def _locked(path: Path) -> FileLock:
    lock = FileLock(path / LOCK, timeout=0)
    try:
        path.mkdir(parents=True, exist_ok=True)
        lock.acquire()
    except Timeout:
        raise InputError(f"Another command is writing to {path}. Wait for it, or give --out another folder.") from None
    except OSError as error:
        raise InputError(f"{path} cannot be written: {error.strerror}. Give --out another folder.") from None
    return lock


def _entries(folder: Path) -> set[str]:
    return {entry.name for entry in folder.glob("*") if entry.name != LOCK and not is_draft(entry)}
