"""Raw cone-calorimeter files to one row for each test. A file's layout is told by its content."""

from collections.abc import Iterable
from dataclasses import asdict
from pathlib import Path

import pandas as pd

from jaxmodels.errors import InputError
from jaxmodels.fire import cone_faa, cone_fsri
from jaxmodels.fire.cone_curve import ConeTest
from jaxmodels.tables.files import read_text

LAYOUTS = (
    (cone_faa.recognises, cone_faa.read),
    (cone_fsri.is_scan, cone_fsri.read_scan),
    (cone_fsri.is_curves, cone_fsri.read_curves),
)


def read(files: Iterable[str | Path] | str | Path) -> pd.DataFrame:
    """What `fire read` does. A Scan file, its Scalar file, or both, give one test."""
    tests: dict[Path, list[ConeTest]] = {}
    for name in [files] if isinstance(files, str | Path) else files:
        path = Path(name).expanduser()
        if cone_fsri.is_scalar(text := read_text(path)):
            text = read_text(path := cone_fsri.partner(path, "Scalar", "Scan"))
        if path.resolve() not in tests:
            tests[path.resolve()] = _tests_in(path, text)
    if not tests:
        raise InputError("Name at least one cone-calorimeter file.")
    frame = pd.DataFrame([asdict(test) for found in tests.values() for test in found])
    return frame.astype({name: float for name, kind in ConeTest.__annotations__.items() if kind == float | None})


def _tests_in(path: Path, text: str) -> list[ConeTest]:
    for recognises, read_layout in LAYOUTS:
        if recognises(text):
            return read_layout(path, text)
    raise InputError(
        f"{path.name} is not a cone-calorimeter file in a known layout. "
        "Name an FAA text report, or an FSRI Scan, Scalar or HRRPUA file, as it was exported."
    )
