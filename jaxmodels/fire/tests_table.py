"""A table of cone-calorimeter tests, without what cannot be trusted."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from jaxmodels.chem.combustion import elements_of
from jaxmodels.chem.cone_terms import SHEET_KG_M2_PER_MM, USUAL_THICKNESS_MM, cone_terms
from jaxmodels.chem.structures import OK, parse
from jaxmodels.errors import InputError, listing
from jaxmodels.features.molecules import smiles_in
from jaxmodels.fire.burning import SPANS_S
from jaxmodels.fire.cone_curve import MOST_KW_M2
from jaxmodels.fire.spec import TARGETS
from jaxmodels.store.codec import fingerprint
from jaxmodels.tables.grid import at_lines
from jaxmodels.tables.table import Table
from jaxmodels.tables.writing import to_csv

FEWEST_POLYMERS = 3
ROUNDING = 1.01  # by which a mean may seem to pass its peak
HASHED_DECIMALS = 9  # so that a run goes on where logarithms round differently
NAMING = ("polymer", "material", "name")


@dataclass(frozen=True, eq=False)
class ConeTests:
    source: str
    rows: pd.DataFrame  # line, smiles, heat_flux_kW_m2, thickness_mm and the targets
    terms: pd.DataFrame
    polymers: np.ndarray  # a number for each structure
    targets: tuple[str, ...]
    notes: tuple[str, ...]
    names: pd.Series | None = None  # of each row's polymer, if the table has any

    @property
    def elements(self) -> set[str]:
        return {element for smiles in self.rows["smiles"] for element in elements_of(smiles)}

    @property
    def data_hash(self) -> str:
        """A thickness that was worked out from a mass is not in the rows, but it shapes the model too."""
        weighed = self.terms["ln_thickness"][self.rows["thickness_mm"].isna()].round(HASHED_DECIMALS)
        text = to_csv(self.rows)
        return fingerprint((text, weighed.tolist()) if weighed.any() else text)

    def rows_with(self, target: str) -> np.ndarray:
        return np.flatnonzero(self.rows[target].notna())


def screen(table: Table) -> ConeTests:
    rows = pd.DataFrame({"line": table.lines, "smiles": table.text("smiles")})
    rows["heat_flux_kW_m2"] = table.numbers("heat_flux_kW_m2")
    rows = rows.assign(**{name: table.numbers_if_any(name) for name in ("thickness_mm", *TARGETS)})
    flags = table.text("flags").fillna("") if table.has("flags") else pd.Series("", rows.index)
    smiles = smiles_in(table, "smiles")
    thickness_mm = rows["thickness_mm"].fillna(_weighed_thickness_mm(table, flags))
    terms = cone_terms(smiles, rows["heat_flux_kW_m2"].to_numpy(), thickness_mm.to_numpy())

    notes, kept = list(table.notes), np.ones(len(rows), bool)
    faults = {
        "marked unusable": table.numbers_if_any("usable") == 0,
        "a false spike": flags.str.contains("spike") | (rows["phrr_kW_m2"] > MOST_KW_M2),
        "a mean heat release above the peak": rows[list(SPANS_S)].max(axis="columns") > ROUNDING * rows["phrr_kW_m2"],
        "no structure": rows["smiles"].isna(),
    } | {status: terms["status"] == status for status in terms["status"].unique() if status != OK}
    for reason, faulty in faults.items():
        if (newly := kept & np.asarray(faulty)).any():
            notes.append(f"Set aside ({reason}): {at_lines(table.lines[newly])}.")
            kept &= ~newly
    doubts = [(name, "is not above 0", rows[name] <= 0) for name in TARGETS]
    for name, reason, doubtful in [*doubts, ("sea_m2_kg", "rests on a faulty mass", flags.str.contains("mass_"))]:
        if (newly := kept & np.asarray(doubtful & rows[name].notna())).any():
            notes.append(f"{name} is not used where it {reason}: {at_lines(table.lines[newly])}.")
            rows.loc[newly, name] = np.nan

    rows, terms = rows[kept].reset_index(drop=True), terms[kept].drop(columns="status").reset_index(drop=True)
    if unmeasured := int(thickness_mm[kept].isna().sum()):
        notes.append(f"{unmeasured} tests give no thickness or mass, and are taken to be {USUAL_THICKNESS_MM:g} mm.")
    polymers = pd.factorize(rows["smiles"].map(lambda each: parse(each).smiles))[0]
    targets = tuple(name for name in TARGETS if len(set(polymers[rows[name].notna()])) >= FEWEST_POLYMERS)
    if not targets:
        raise InputError(
            f"{table.source} needs usable tests of at least {FEWEST_POLYMERS} polymers, with one of {listing(TARGETS)}."
        )
    names = next((table.text(name)[kept].reset_index(drop=True) for name in NAMING if table.has(name)), None)
    return ConeTests(table.source, rows, terms, polymers, targets, tuple(notes), names)


def _weighed_thickness_mm(table: Table, flags: pd.Series) -> pd.Series:
    """That of a sheet of the usual density, where the mass can be trusted."""
    kg_m2 = table.numbers_if_any("mass_g") / 1000 / table.numbers_if_any("area_m2")
    return pd.Series(kg_m2 / SHEET_KG_M2_PER_MM).where((kg_m2 > 0) & ~flags.str.contains("mass_entry"))
