"""Bundled examples. SOURCES.md says where each comes from."""

from collections.abc import Iterable
from pathlib import Path

from jaxmodels.errors import InputError, suggest

PREFIX = "example:"
FOLDER = Path(__file__).parent


def path(name: str) -> Path:
    """The file of the bundled table with this `name`, such as "diffusivity"."""
    files = {file.stem: file for file in sorted(FOLDER.glob("*.csv"))}
    if name not in files:
        raise InputError(f"There is no example table {name!r}. {suggest(name, files)}")
    return files[name]


def locate(data: str, beside: Path = Path()) -> Path:
    """The file that `example:NAME`, or a path relative to the folder `beside`, stands for."""
    return path(data.removeprefix(PREFIX)) if data.startswith(PREFIX) else beside / Path(data).expanduser()


def locate_all(names: Iterable[str | Path] | str, beside: Path = Path()) -> list[Path]:
    """The files that `names` stand for, from the folder `beside`. `example:tga` is several, and so may a `*` be."""
    files = []
    for name in [names] if isinstance(names, str) else map(str, names):
        file = FOLDER / "tga" / "simulated_fibre_*" if name == f"{PREFIX}tga" else locate(name, beside)
        files += (sorted(file.parent.glob(file.name)) if "*" in file.name else []) or [file]
    return files
