"""Questions to a finished TGA run."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from jaxmodels.errors import InputError
from jaxmodels.search.runs import Results
from jaxmodels.search.spec import settle
from jaxmodels.tga.model import TgaModel
from jaxmodels.tga.programme import read_programme
from jaxmodels.tga.series import parse_fractions
from jaxmodels.tga.spec import Query

LONGEST_HOLD_S = 1e4 * 365.25 * 86400


class TgaRun(Results):
    KINDS = ("tga",)

    @cached_property
    def model(self) -> TgaModel:
        return self.folder.read("model.json", TgaModel)

    def predict(self, **options: Any) -> pd.DataFrame:
        """What `tga predict` prints. Its options are keywords here; `fractions` may be a dict."""
        model, query = self.model, _query(options)
        fractions = parse_fractions(query.fractions, model.components)
        if (query.rate is None) == (query.program is None):
            raise InputError("Give either --rate or --program.")
        if query.basis == "as-read" != model.basis and query.from_C is not None and query.from_C < model.from_C:
            raise InputError(
                f"This run knows nothing of the moisture below {model.from_C:.0f} °C. Fit --basis as-read."
            )
        if query.program:
            if model.network:
                raise InputError("The paper's network takes only a constant --rate. Fit without --model paper.")
            curve = model.predict(*read_programme(Path(query.program)), fractions, query.basis)
            return curve[curve["temperature_C"].between(*_ends(query, -np.inf, np.inf))].reset_index(drop=True)
        from_C, to_C = _ends(query, model.from_C, model.to_C)
        if from_C >= to_C:
            raise InputError(f"The ramp would run from {from_C:g} down to {to_C:g} °C. Change --from-C or --to-C.")
        # It is heated from where the fit began, so that a late start does not give back mass.
        celsius = np.unique([*np.arange(np.ceil(min(from_C, model.from_C)), to_C), from_C, to_C])
        curve = model.predict((celsius - celsius[0]) * 60 / query.rate, celsius, fractions, query.basis)
        return curve[celsius >= from_C].reset_index(drop=True)

    def lifetime(self, at_C: Sequence[float], loss_pct: Sequence[float] = (5,), **options: Any) -> pd.DataFrame:
        """The seconds to each loss at each fixed temperature, with the band's range. NaN is never, or 10,000 years."""
        model = self.model
        if model.network:
            raise InputError("The paper's network takes only a constant rate. Fit without --model paper.")
        if min(at_C) <= -200 or max(at_C) > 3000 or not 0 < min(loss_pct) <= max(loss_pct) < 100:
            raise InputError("--at-C must be from -200 to 3000, and --loss-pct between 0 and 100.")
        fractions, rows = parse_fractions(_query(options).fractions, model.components), []
        time_s = np.append(0, np.geomspace(1e-6, LONGEST_HOLD_S, 2500))
        for celsius in at_C:
            shifts = {"time_s": 0, "time_lo_s": model.band.kelvin, "time_hi_s": -model.band.kelvin}
            masses = {n: model.mass_pct(time_s, time_s * 0 + celsius + by, fractions) for n, by in shifts.items()}
            for loss in loss_pct:
                offsets = {
                    "time_s": 0,
                    "time_lo_s": -model.band.mass_width(loss),
                    "time_hi_s": model.band.mass_width(loss),
                }
                times = {n: np.interp(loss + offsets[n], m[0] - m, time_s, right=np.nan) for n, m in masses.items()}
                rows.append({"temperature_C": celsius, "loss_pct": loss} | times)
                rows[-1]["extrapolating"] = not self._was_seen(celsius, loss, fractions)
        return pd.DataFrame(rows)

    def _was_seen(self, celsius: float, loss_pct: float, fractions: np.ndarray) -> bool:
        """Whether that loss falls at that temperature for some rate in the measured range."""
        grid = np.linspace(self.model.from_C, self.model.to_C, 300)
        masses = [self.model.mass_pct(grid * 60 / rate, grid, fractions) for rate in self.model.rates_K_min]
        slow, fast = (np.interp(loss_pct, mass[0] - mass, grid, right=np.nan) for mass in masses)
        return bool(slow - 10 <= celsius <= fast + 10)


def _query(options: dict[str, Any]) -> Query:
    if isinstance(options.get("fractions"), Mapping):
        options["fractions"] = [f"{name}={amount}" for name, amount in options["fractions"].items()]
    return settle(Query, options)


def _ends(query: Query, from_C: float, to_C: float) -> tuple[float, float]:
    return from_C if query.from_C is None else query.from_C, to_C if query.to_C is None else query.to_C
