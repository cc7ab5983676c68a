"""Estimates for one polymer or a mixture, from a fire run or straight from a table of tests."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from jaxmodels.chem.combustion import elements_of
from jaxmodels.chem.structures import OK, parse
from jaxmodels.errors import InputError, listing
from jaxmodels.fire import paper
from jaxmodels.fire.default_model import NAME, fit_default
from jaxmodels.fire.spec import Specimen
from jaxmodels.fire.tests_table import ConeTests, screen
from jaxmodels.model.fitted import Model
from jaxmodels.search.runs import Run, predict_table
from jaxmodels.search.spec import settle
from jaxmodels.tables.reading import from_frame, read_table
from jaxmodels.tables.writing import records
from jaxmodels.workers.placement import Placement
from jaxmodels.workers.runner import Runner

NO_SYNERGY = "A mass-weighted sum cannot see synergy, which is how most flame retardants work. Test the real mixture."


class _FireRun(Run):
    KINDS = ("fire",)


class _Source(NamedTuple):
    model: Model
    elements: set[str]
    origin: _FireRun | ConeTests


def predict(source: str | Path, smiles: str, **specimen: Any) -> dict[str, Any]:
    """What `fire predict` gives. `source` is a fire run, or a table of tests to fit on the spot."""
    opened = _open(Path(source))
    rows = _rows([smiles], specimen)
    found = records(rows.join(predict_table(opened.model, from_frame(rows))))[0]
    unseen = sorted(elements_of(smiles) - opened.elements)
    notes = _doubts(smiles, unseen, found["extrapolating"])
    return dict(found) | {
        "extrapolating": found["extrapolating"] or bool(unseen),
        "unseen_elements": unseen,
        "notes": notes,
    }


def composite(source: str | Path, parts: Mapping[str, float], **specimen: Any) -> dict[str, Any]:
    """What `fire composite` gives: for each model, the parts' predictions weighted by their shares of the mass."""
    shares = pd.Series(list(parts.values()), dtype=float)
    if not (shares > 0).all() or min(abs(shares.sum() - 1), abs(shares.sum() / 100 - 1)) > 0.005:
        raise InputError(f"The parts' shares must be above 0 and add up to 100, not {shares.sum():g}.")
    opened, rows, shares = _open(Path(source)), _rows(list(parts), specimen), shares / shares.sum()
    physics = predict_table(opened.model, from_frame(rows))
    with Placement().start() as workers:
        runner, origin = Runner(workers), opened.origin
        if isinstance(origin, ConeTests):
            models = paper.fit_all(
                origin, paper.distinct_columns(paper.inputs_for(origin.rows, runner)), list(paper.LEARNERS), runner, 0
            )
        else:
            models = origin.folder.read("paper_models.json", paper.PaperModels)
        others = models.predict(paper.inputs_for(rows, runner)) if models.chains else {}
    each = {NAME: {target.name: physics[f"{target.name}_pred"].to_numpy() for target in opened.model.targets}} | others
    mixed = {name: {target: float(values @ shares) for target, values in found.items()} for name, found in each.items()}
    notes = [NO_SYNERGY]
    for smiles, outside in zip(parts, physics["extrapolating"], strict=True):
        notes += _doubts(smiles, sorted(elements_of(smiles) - opened.elements), outside)
    if impossible := [name for name, found in mixed.items() if min(found.values(), default=1) <= 0]:
        notes.append(f"Estimates of 0 or less, from {listing(impossible)}, are impossible and are left empty.")
    table = [
        {"model": name} | {t: value if value > 0 else None for t, value in found.items()}
        for name, found in mixed.items()
    ]
    return {"parts": records(rows.assign(mass_pct=100 * shares)), "models": table, "notes": notes}


def _open(source: Path) -> _Source:
    if source.is_file():
        tests = screen(read_table(source))
        return _Source(fit_default(tests).model, set().union(*map(elements_of, tests.rows["smiles"])), tests)
    run = _FireRun.open(source)
    return _Source(run.model, set(run.summary["elements"]), run)


def _rows(smiles: list[str], settings: dict[str, Any]) -> pd.DataFrame:
    specimen = settle(Specimen, settings)
    for each in smiles:
        if (status := parse(each).status) != OK:
            raise InputError(f"{each!r} cannot be used: {status}. Write a SMILES, with * at a repeat unit's two ends.")
    return pd.DataFrame({"smiles": smiles, "heat_flux_kW_m2": specimen.flux, "thickness_mm": specimen.thickness})


def _doubts(smiles: str, unseen: list[str], outside: bool) -> list[str]:
    if unseen:
        return [f"No training polymer holds {listing(unseen)}, so the estimate for {smiles} is a guess."]
    return [f"{smiles} or this specimen lies outside the training tests, so the intervals may not hold."] * bool(
        outside
    )
