"""One burning curve for the peak and both means, so that they agree.

Once its flame has taken hold, a specimen burns at a sustained share of its peak until its fuel is spent:
q(t) = S (1 + (t/τ)⁴)^(-5/4), whose whole area S τ is the fuel. So no mean passes the peak, 300 s give at least the heat
that 180 s do, and neither takes more than there is.
"""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from scipy.optimize import least_squares

from jaxmodels.chem.combustion import USUAL_FLAMING_HEAT
from jaxmodels.chem.cone_terms import SHEET_KG_M2_PER_MM, USUAL_THICKNESS_MM
from jaxmodels.fire.scaling_laws import TEST_SCATTER, Law, LinearLaw, Prior, taking_terms
from jaxmodels.model.steps import Chain, Clip, Dense, Join, Piecewise, Sum, evaluate, linear, taking

PEAK = "phrr_kW_m2"
SPANS_S = {"hrr180_kW_m2": 180, "hrr300_kW_m2": 300}
SUSTAINED_SHARE = {
    "one": Prior(-0.4, sd=0.2),
    # These undo part of the peak's own terms. A fuel that decomposes all at once has a sharper peak, and no more to
    # burn; one rich in hydrogen also takes more heat to gasify.
    "ln_capacity": Prior(-0.3, sd=0.1),
    "ln_learned_heat": Prior(-0.2, sd=0.15),
    "learned_char": Prior(-0.5, sd=1.0),
    "ln_thickness": Prior(0.0, sd=0.15),
}
SHARE_SCATTER = 0.15  # between polymers, in its log; the char fraction adds to it
FUEL = Prior(0.0, sd=0.2)  # the log of the factor by which the fuel differs from density × thickness × flaming heat
USUAL_FUEL_KJ_M2 = 1000 * SHEET_KG_M2_PER_MM * USUAL_THICKNESS_MM * USUAL_FLAMING_HEAT
BUILD_UP_S = 25  # as good as lost while the flame takes hold
SHARPNESS = 4
LARGEST_LOG = 50.0
_LN_SPANS = np.array([-30, *np.linspace(-2, 2, 33), 30])  # in units of τ
BURNOUT = Piecewise(_LN_SPANS[None], -np.logaddexp(0, SHARPNESS * _LN_SPANS[None]) / SHARPNESS)  # ln(mean / S)


def fit_means(peak: Law, terms: pd.DataFrame, means: Mapping[str, np.ndarray], polymers: np.ndarray) -> dict[str, Law]:
    """`means` has a value or NaN for each row of `terms`."""
    share = LinearLaw(SUSTAINED_SHARE, terms, polymers, SHARE_SCATTER + terms["learned_char"].to_numpy())
    centres, widths = np.append(share.prior_mean, FUEL.mean), np.append(share.prior_sd, FUEL.sd)
    ln_peak = evaluate(peak.in_logs, terms.to_numpy(float))
    ln_fuel = (terms["ln_thickness"] + terms["ln_learned_heat"]).to_numpy()

    chains = {name: _ln_mean(name) for name in means}

    def surprises(values: np.ndarray) -> np.ndarray:
        logs = np.column_stack([ln_peak, share.design @ values[:-1], ln_fuel + values[-1]])
        misses = np.concatenate([evaluate(chains[name], logs) - np.log(y) for name, y in means.items()])
        # A test's two means are largely one measurement.
        return np.append(np.nan_to_num(misses) / TEST_SCATTER / np.sqrt(len(means)), (values - centres) / widths)

    *own, fuel = least_squares(surprises, centres, method="lm").x
    fitted = share.with_values(np.array(own))
    fuel_chain = (taking_terms(terms, ["ln_thickness", "ln_learned_heat"]), linear(1, 1, plus=fuel))
    logs = Join((peak.in_logs, fitted.in_logs, fuel_chain))
    return {name: Law((logs, *chains[name]), fitted.coefficients | {"fuel": float(fuel)}) for name in means}


def _ln_mean(name: str) -> Chain:
    """From the logs of the peak, the sustained share and the fuel."""
    burning_s = SPANS_S[name] - BUILD_UP_S
    at_most_the_peak = Clip(np.full(3, -LARGEST_LOG), np.array([LARGEST_LOG, 0, LARGEST_LOG]))
    sustained_and_span = Dense(
        np.array([[1.0, 1, 0], [1, 1, -1]]), np.log([burning_s / SPANS_S[name], burning_s / USUAL_FUEL_KJ_M2])
    )
    return at_most_the_peak, sustained_and_span, Sum(((taking([0]),), (taking([1]), BURNOUT)))
