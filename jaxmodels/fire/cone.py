"""Raw cone-calorimeter files to one row for each test. A file's layout is told by its content."""

from collections.abc import Callable, Iterable
from dataclasses import asdict, fields
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from jaxmodels.errors import InputError
from jaxmodels.fire import cone_faa, cone_fsri
from jaxmodels.fire.cone_curve import ConeTest
from jaxmodels.tables.files import read_text


class Layout(NamedTuple):
    recognises: Callable[[str], bool]  # from a file's text
    read: Callable[[Path, str], list[ConeTest]]


LAYOUTS = (
    Layout(cone_faa.recognises, cone_faa.read),
    Layout(cone_fsri.is_scan, cone_fsri.read_scan),
    Layout(cone_fsri.is_curves, cone_fsri.read_curves),
)


def read(files: Iterable[str | Path] | str | Path) -> pd.DataFrame:
    """A row for each cone-calorimeter test, as `fire read` gives.

    Args:
        files: One export or several. A Scan file, its Scalar file, or both, give one test.
    """
    names = [files] if isinstance(files, str | Path) else files
    tests: dict[Path, list[ConeTest]] = {}
    for name in names:
        path = Path(name).expanduser()
        text = read_text(path)
        if cone_fsri.is_scalar(text):
            path = cone_fsri.partner(path, own="Scalar", other="Scan")
            text = read_text(path)
        if path.resolve() not in tests:
            tests[path.resolve()] = _tests_in(path, text)
    if not tests:
        raise InputError("Name at least one cone-calorimeter file.")
    frame = pd.DataFrame([asdict(test) for found in tests.values() for test in found])
    numeric = [field.name for field in fields(ConeTest) if field.type == float | None]
    return frame.astype(dict.fromkeys(numeric, float))  # also where every test has None


def _tests_in(path: Path, text: str) -> list[ConeTest]:
    for layout in LAYOUTS:
        if layout.recognises(text):
            return layout.read(path, text)
    raise InputError(
        f"{path.name} is not a cone-calorimeter file in a known layout. "
        "Name an FAA text report, or an FSRI Scan, Scalar or HRRPUA file, as it was exported."
    )
