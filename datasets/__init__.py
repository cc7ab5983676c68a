"""Bundled example tables. SOURCES.md says where each comes from."""

from pathlib import Path

from jaxmodels.errors import InputError, suggest

PREFIX = "example:"


def path(name: str) -> Path:
    """The file of a bundled example, such as "diffusivity"."""
    files = {file.stem: file for file in sorted(Path(__file__).parent.glob("*.csv"))}
    if name not in files:
        raise InputError(f"There is no example {name!r}. {suggest(name, files)}")
    return files[name]


def locate(data: str, beside: Path = Path()) -> Path:
    """The file that `example:NAME`, or a path relative to the folder `beside`, stands for."""
    return path(data.removeprefix(PREFIX)) if data.startswith(PREFIX) else beside / Path(data).expanduser()
