"""Estimates for one polymer or a mixture, from a fire run or straight from a table of tests."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from jaxmodels.chem import microscale
from jaxmodels.chem.combustion import elements_of
from jaxmodels.chem.cone_terms import burns
from jaxmodels.chem.structures import OK, parse
from jaxmodels.errors import InputError, listing
from jaxmodels.fire import paper
from jaxmodels.fire.burning import PEAK, SPANS_S
from jaxmodels.fire.default_model import NAME, fit_default
from jaxmodels.fire.run import PAPER_MODELS, FireRun
from jaxmodels.fire.spec import Specimen
from jaxmodels.fire.tests_table import screen
from jaxmodels.keywords import keywords_from
from jaxmodels.model.fitted import Model
from jaxmodels.model.steps import check_chain
from jaxmodels.runs.predicting import predict_table
from jaxmodels.settings import is_whole, settle
from jaxmodels.store.codec import Json
from jaxmodels.tables.reading import from_frame, read_table
from jaxmodels.tables.writing import records
from jaxmodels.workers.runner import runner_or_local

HEAT_RELEASES = (PEAK, *SPANS_S)
PARTS = ("pred", "lo", "hi")
NO_SYNERGY = "A mass-weighted sum cannot see synergy, which is how most flame retardants work. Test the real mixture."


@dataclass(frozen=True)
class _Knowledge:
    model: Model
    elements: set[str]  # of the training polymers
    run: FireRun | None

    def unseen_elements(self, smiles: str) -> list[str]:
        return sorted(elements_of(smiles) - self.elements)

    def doubts(self, smiles: str, why_outside: str) -> list[str]:
        if unseen := self.unseen_elements(smiles):
            return [f"No training polymer holds {listing(unseen)}, so the estimate for {smiles} is a guess."]
        if why_outside:
            return [f"For {smiles}, {why_outside}, so the intervals may not hold."]
        return []

    def paper_models(self) -> paper.PaperModels | None:
        """Only a run has them, since they take most of a minute to fit."""
        if self.run is None:
            return None
        models = self.run.folder.read(PAPER_MODELS, paper.PaperModels)
        with self.run.folder.reading(PAPER_MODELS):
            for chain in (chain for by_target in models.chains.values() for chain in by_target.values()):
                check_chain(chain, len(models.columns))
        return models if models.chains else None


@keywords_from(Specimen)
def predict(source: str | Path, smiles: str, **specimen: object) -> Json:
    """One polymer's results with their intervals, as `fire predict --json` prints them.

    Args:
        source: A fire run's folder, or a file of tests to fit on the spot.
        smiles: Its structure, with * at a repeat unit's two ends.
    """
    known = _open(Path(source))
    rows = _specimens([smiles], specimen)
    (found,) = records(rows.join(predict_table(known.model, from_frame(rows))))
    if not burns(smiles):
        nothing = {f"{name}_{part}": 0.0 for name in HEAT_RELEASES if f"{name}_pred" in found for part in PARTS}
        return {
            **found,
            **nothing,
            **_microscale(smiles),
            "ignites": False,
            "unseen_elements": [],
            "notes": [_inert(smiles)],
        }
    unseen = known.unseen_elements(smiles)
    return {
        **found,
        **_microscale(smiles),
        "ignites": True,
        "extrapolating": found["extrapolating"] or bool(unseen),
        "unseen_elements": unseen,
        "notes": known.doubts(smiles, found["prediction_note"] or ""),
    }


def _microscale(smiles: str) -> dict[str, float | None]:
    """What does not burn gives no heat, and may leave anything from nothing to all of its mass."""
    names = microscale.Microscale._fields
    if not burns(smiles):
        return {f"{name}_{part}": None if name == "char_pct" else 0.0 for name in names for part in PARTS}
    model = microscale.bundled()
    found = model(microscale.features_of(parse(smiles).smiles)[None])
    by_part = dict(zip(PARTS, (found, model.interval(found, -1), model.interval(found, 1)), strict=True))
    return {f"{name}_{part}": float(getattr(by_part[part], name)[0]) for name in names for part in PARTS}


def _inert(smiles: str) -> str:
    return f"{smiles} has too little fuel to ignite."


@keywords_from(Specimen)
def composite(source: str | Path, parts: Mapping[str, float], **specimen: object) -> Json:
    """What `fire composite --json` prints: for each model, the parts' predictions weighted by their mass.

    Args:
        source: A fire run's folder, or a file of tests to fit on the spot.
        parts: Each part's SMILES and its share of the mass. The shares add up to 100, or to 1.
    """
    shares = pd.Series(list(parts.values()), dtype=float)
    if not ((shares > 0).all() and is_whole(shares.sum())):
        raise InputError(f"The parts' shares must be above 0 and add up to 100, not {shares.sum():g}.")
    shares /= shares.sum()
    known = _open(Path(source))
    rows = _specimens(list(parts), specimen)
    physics = predict_table(known.model, from_frame(rows))
    of_parts = {NAME: {target.name: physics[f"{target.name}_pred"].to_numpy() for target in known.model.targets}}
    if models := known.paper_models():
        with runner_or_local() as runner:
            of_parts |= models.predict(paper.inputs_for(rows, runner))
    is_fuel = np.array([burns(smiles) for smiles in parts])
    mixed = pd.DataFrame(
        [{name: _mixed(name, values, shares, is_fuel) for name, values in each.items()} for each in of_parts.values()]
    )
    mixed = mixed.set_axis(pd.Index(list(of_parts), name="model"))

    notes = [NO_SYNERGY]
    for smiles, why_outside in zip(parts, physics["prediction_note"], strict=True):
        notes += known.doubts(smiles, why_outside) if burns(smiles) else [_inert(smiles)]
    if known.run is None:
        notes.append("For the paper's learners too, name a run of `fire fit`.")
    if len(impossible := mixed.index[(mixed <= 0).any(axis="columns") & bool(is_fuel.any())]):
        notes.append(f"Estimates of 0 or less, from {listing(impossible)}, are impossible and are left empty.")
    return {
        "parts": records(rows.assign(mass_pct=100 * shares)),
        "models": records(mixed.where(mixed > 0).reset_index()),
        "notes": notes,
    }


def _mixed(target: str, values: np.ndarray, shares: pd.Series, is_fuel: np.ndarray) -> float:
    """A part that does not burn dilutes the heat, and has no ignition time or smoke of its own."""
    total = float(values[is_fuel] @ shares[is_fuel])
    return total if target in HEAT_RELEASES or not is_fuel.any() else total / shares[is_fuel].sum()


def _open(source: Path) -> _Knowledge:
    if source.is_file():
        tests = screen(read_table(source))
        return _Knowledge(fit_default(tests).model, tests.elements, None)
    run = FireRun.open(source)
    return _Knowledge(run.model, set(run.typed_summary.elements), run)


def _specimens(smiles: Sequence[str], settings: Mapping[str, object]) -> pd.DataFrame:
    specimen = settle(Specimen, settings)
    for each in smiles:
        if (status := parse(each).status) != OK:
            raise InputError(f"{each!r} cannot be used: {status}. Write a SMILES, with * at a repeat unit's two ends.")
    return pd.DataFrame({"smiles": smiles, "heat_flux_kW_m2": specimen.flux, "thickness_mm": specimen.thickness})
