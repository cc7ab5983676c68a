"""A finished TGA run, and questions to it."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from jaxmodels.errors import InputError
from jaxmodels.keywords import all_but, keywords_from
from jaxmodels.runs.manifest import MODEL, SUMMARY
from jaxmodels.runs.run import Block, OpenedRun
from jaxmodels.settings import settle
from jaxmodels.tga.fds import fds_input
from jaxmodels.tga.lifetime import lifetimes
from jaxmodels.tga.model import TgaModel
from jaxmodels.tga.programme import COLDEST_C, HOTTEST_C, read_programme
from jaxmodels.tga.scoring import score_curves
from jaxmodels.tga.series import parse_fractions
from jaxmodels.tga.settings import Reading
from jaxmodels.tga.spec import Query
from jaxmodels.tga.summary import KineticSummary, PaperSummary, range_in_words

if TYPE_CHECKING:
    from jaxmodels.report.page import Page

LEAST_DENSITY, MOST_DENSITY = 5, 25_000  # kg/m³; a lower one is in g/cm³


class TgaRun(OpenedRun):
    WHAT = "a TGA run"

    @cached_property
    def typed_summary(self) -> KineticSummary | PaperSummary:
        if self.folder.manifest.spec["model"] == "paper":
            return self.folder.read(SUMMARY, PaperSummary)
        return self.folder.read(SUMMARY, KineticSummary)

    @cached_property
    def model(self) -> TgaModel:
        model = self.folder.read(MODEL, TgaModel)
        with self.folder.reading(MODEL):
            model.check()
        return model

    @property
    def advice(self) -> str:
        return "Use `jaxmodels tga predict`, or `jaxmodels tga export` for a simulation code."

    @keywords_from(Query)
    def predict(self, **options: object) -> pd.DataFrame:
        """The mass along a ramp or a programme, with its 90% band, as `tga predict` prints it.

        Args:
            fractions: The composition, such as {"PE": 70, "wood": 30}.
        """
        model, query = self.model, _query(options)
        fractions = parse_fractions(query.fractions, model.components)
        starts_wet = query.basis == "as-read" and query.from_C is not None and query.from_C < model.from_C
        if starts_wet and model.basis == "dry":
            raise InputError(
                f"This run knows nothing of the moisture below {model.from_C:.0f} °C. Fit --basis as-read."
            )
        if query.rate is not None and query.program is None:
            return self._on_ramp(query.rate, fractions, query)
        if query.program is not None and query.rate is None:
            return self._on_programme(Path(query.program), fractions, query)
        raise InputError("Give either --rate or --program.")

    @keywords_from(Query, without=all_but(Query, "fractions"))
    def lifetime(self, at_C: Sequence[float], loss_pct: Sequence[float] = (5,), **options: object) -> pd.DataFrame:
        """The seconds to each loss at each fixed temperature, with the band's range. NaN is never, or 10,000 years.

        Args:
            at_C: The temperatures, in °C.
            loss_pct: The losses, in per cent of the mass.
            fractions: The composition, such as {"PE": 70, "wood": 30}.
        """
        if self.model.network:
            raise InputError("The paper's network takes only a constant rate. Fit without --model paper.")
        are_temperatures = len(at_C) and all(COLDEST_C < celsius <= HOTTEST_C for celsius in at_C)
        are_losses = len(loss_pct) and all(0 < loss < 100 for loss in loss_pct)
        if not (are_temperatures and are_losses):
            raise InputError(f"--at-C must be from {COLDEST_C} to {HOTTEST_C}, and --loss-pct between 0 and 100.")
        return lifetimes(self.model, parse_fractions(_query(options).fractions, self.model.components), at_C, loss_pct)

    @keywords_from(Reading, without=("from_C", "basis"))
    def score(
        self, files: Iterable[str | Path], fractions: Mapping[str, float] | Sequence[str] = (), **options: object
    ) -> pd.DataFrame:
        """How well it predicts measured curves, as `tga score` prints it. `attrs["notes"]` has notes on the files.

        Args:
            files: Curves that the run has not seen, under any programme.
            fractions: Their composition, such as {"PE": 70, "wood": 30}.
        """
        composition = parse_fractions(_query({"fractions": fractions}).fractions, self.model.components)
        scores, notes = score_curves(self.model, [*map(Path, files)], settle(Reading, options), composition)
        seen = set(self.table("curves.csv")["file"]).intersection(scores["file"])
        scores.attrs["notes"] = [
            *notes,
            *(f"The run was fitted to a file called {file}, so that score flatters it." for file in sorted(seen)),
        ]
        return scores

    def to_fds(self, density: float) -> str:
        """The parallel steps as input for the Fire Dynamics Simulator, as `tga export` writes it.

        Args:
            density: Of the solid, in kg/m³.
        """
        if not LEAST_DENSITY <= density <= MOST_DENSITY:
            raise InputError(f"--density cannot be {density:g}. Give it in kg/m³, such as 1190.")
        summary = self.typed_summary
        return fds_input(summary.steps if isinstance(summary, KineticSummary) else (), density)

    def printed_notes(self) -> list[str]:
        summary = self.typed_summary
        return [range_in_words(summary.from_C, summary.to_C, summary.basis), *summary.notes]

    def printed(self) -> Iterator[Block]:
        summary = self.typed_summary
        if isinstance(summary, PaperSummary):
            yield pd.DataFrame([asdict(summary)]).loc[:, "network":"raw_points_rmse_pct"]
        else:
            yield summary.verdict
            for title, table in titled_tables(summary).items():
                yield f"\n{title}:"
                yield table

    def page(self) -> "Page":
        from jaxmodels.tga.page import tga_page

        return tga_page(self)

    def parse(self) -> object:
        return self.typed_summary, self.model

    def _on_ramp(self, rate_K_min: float, fractions: np.ndarray, query: Query) -> pd.DataFrame:
        model = self.model
        from_C, to_C = query.range_or(model.from_C, model.to_C)
        if from_C >= to_C:
            raise InputError(f"The ramp would run from {from_C:g} down to {to_C:g} °C. Change --from-C or --to-C.")
        # It is heated from where the fit began, so that a late start does not give back mass.
        whole_degrees = np.arange(np.ceil(min(from_C, model.from_C)), to_C)
        celsius = np.unique([*whole_degrees, from_C, to_C])
        curve = model.predict((celsius - celsius[0]) * 60 / rate_K_min, celsius, fractions, query.basis)
        return curve[celsius >= from_C].reset_index(drop=True)

    def _on_programme(self, file: Path, fractions: np.ndarray, query: Query) -> pd.DataFrame:
        if self.model.network:
            raise InputError("The paper's network takes only a constant --rate. Fit without --model paper.")
        time_s, celsius = read_programme(file)
        curve = self.model.predict(time_s, celsius, fractions, query.basis)
        return curve[curve["temperature_C"].between(*query.range_or(-np.inf, np.inf))].reset_index(drop=True)


def titled_tables(summary: KineticSummary) -> dict[str, pd.DataFrame]:
    tables = {
        "Each programme left out": pd.DataFrame(summary.left_out),
        "Parallel steps, for simulation codes": pd.DataFrame(summary.steps),
        "Blends": pd.DataFrame(summary.blends),
    }
    return {title: table.dropna(axis="columns", how="all") for title, table in tables.items() if len(table)}


def _query(options: dict[str, object]) -> Query:
    if isinstance(fractions := options.get("fractions"), Mapping):
        options["fractions"] = [f"{name}={amount}" for name, amount in fractions.items()]
    return settle(Query, options)
