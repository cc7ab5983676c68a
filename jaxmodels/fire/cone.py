"""Raw cone-calorimeter files to one row for each test. A file's layout is told by its content."""

from collections.abc import Iterable
from dataclasses import asdict, fields, replace
from pathlib import Path

import pandas as pd

from jaxmodels.errors import InputError
from jaxmodels.fire import cone_faa, cone_fsri, cone_table
from jaxmodels.fire.cone_curve import ConeTest, against_physics
from jaxmodels.fire.cone_reading import Reading
from jaxmodels.keywords import keywords_from
from jaxmodels.settings import settle
from jaxmodels.tables.sheets import Lines, from_each_sheet, read_sheets


@keywords_from(Reading)
def read(files: Iterable[str | Path] | str | Path, **options: object) -> pd.DataFrame:
    """A row for each cone-calorimeter test, as `fire read` gives.

    Args:
        files: One export or several. A Scan file and its Scalar, or a table and its JSON file, give one test.
    """
    reading = settle(Reading, options)
    tests: dict[Path, list[ConeTest]] = {}
    for name in [files] if isinstance(files, str | Path) else files:
        path, sheets = _with_readings(Path(name).expanduser())
        if path.resolve() not in tests:
            tests[path.resolve()] = _tests_in(path, sheets, reading)
    if not tests:
        raise InputError("Name at least one cone-calorimeter file.")
    frame = pd.DataFrame([asdict(against_physics(test)) for found in tests.values() for test in found])
    numeric = [field.name for field in fields(ConeTest) if field.type == float | None]
    return frame.astype(dict.fromkeys(numeric, float))  # also where every test has None


def _with_readings(path: Path) -> tuple[Path, dict[str, Lines]]:
    """The file itself, or its partner if it holds only a test's conditions."""
    if path.suffix.lower() == ".json" and path.is_file():
        path = path.with_suffix(".csv")
    sheets = read_sheets(path)
    if any(map(cone_fsri.is_scalar, sheets.values())) and not any(map(cone_fsri.is_scan, sheets.values())):
        path = cone_fsri.partner(path, own="Scalar", other="Scan")
        sheets = read_sheets(path)
    return path, sheets


def _tests_in(path: Path, sheets: dict[str, Lines], reading: Reading) -> list[ConeTest]:
    if scan := next(filter(cone_fsri.is_scan, sheets.values()), None):
        return [cone_fsri.read(path, scan, next(filter(cone_fsri.is_scalar, sheets.values()), None), reading)]

    def in_sheet(lines: Lines, source: str) -> list[ConeTest]:
        if cone_faa.recognises(lines):
            return [cone_faa.read(path, lines)]
        return cone_table.read(path, lines, source, reading)

    by_sheet, notes = from_each_sheet(sheets, path.name, in_sheet)
    return [
        replace(test.noted(notes), test_id=f"{sheet}: {test.test_id}" if len(by_sheet) > 1 else test.test_id)
        for sheet, tests in by_sheet.items()
        for test in tests
    ]
