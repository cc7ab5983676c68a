"""The thermogravimetry paper's own model: a small sigmoid network of temperature, heating rate and time."""

from dataclasses import dataclass, replace

import numpy as np
import optax
import pandas as pd

from jaxmodels.learners.base import Examples
from jaxmodels.learners.network_fits import as_chains
from jaxmodels.model.steps import Chain, Dense, evaluate
from jaxmodels.nets.architecture import plain
from jaxmodels.populations.population import Population
from jaxmodels.populations.starts import init_population
from jaxmodels.populations.training import train
from jaxmodels.tga.model import paper_inputs
from jaxmodels.tga.series import Series
from jaxmodels.tga.spec import TgaSpec
from jaxmodels.tga.summary import PaperFigures
from jaxmodels.tga.traces import averaged
from jaxmodels.training.gradient import from_optax
from jaxmodels.training.lm import levenberg_marquardt
from jaxmodels.training.loop import Trainer

POINTS_PER_CURVE = 59
PAPERS_INPUTS = ("temperature", "rate", "time")
LM_EPOCHS = 500
DESCENT_EPOCHS = 100_000
FIRST_RATE, LAST_RATE = 5.0, 2.0  # of the paper's gradient descent
LEAST_SPREAD = 1e-3  # a series of one heating rate has none in that input
WEIGHABLE = 0.01  # of the mass: a percentage of almost nothing says nothing


@dataclass(frozen=True)
class PaperFit:
    chain: Chain  # from `paper_inputs` to mass / 100
    figures: PaperFigures
    costs: pd.DataFrame  # by epoch
    weights: pd.DataFrame


def fit_paper_network(series: Series, spec: TgaSpec) -> PaperFit:
    x, y, *_ = _training_points(series, spec.points or POINTS_PER_CURVE * len(series.ramps))
    inputs = x.shape[1]
    trainer: Trainer
    if spec.trainer == "lm":
        epochs = spec.epochs or LM_EPOCHS
        trainer = levenberg_marquardt(regularise=False, damping=0.01)
        # Standardising only changes the first layer's weights, and LM converges far sooner with it.
        centre, spread = x.mean(axis=0), x.std(axis=0) + LEAST_SPREAD
    else:
        epochs = spec.epochs or DESCENT_EPOCHS
        trainer = from_optax(optax.sgd(optax.linear_schedule(FIRST_RATE, LAST_RATE, epochs)))
        centre, spread = np.zeros(inputs), np.ones(inputs)
    network = plain(spec.hidden, "sigmoid", sigmoid_output=True)

    def as_model(population: Population, start: int) -> Chain:
        first, *rest = as_chains(network, inputs, np.asarray(population.weights[0]))[start]
        assert isinstance(first, Dense)
        unscaled = replace(first, weights=first.weights / spread, bias=first.bias - first.weights @ (centre / spread))
        return unscaled, *rest

    starts = init_population(spec.seed, network, inputs=inputs, starts=spec.starts)
    trained, history = train(starts, (x - centre) / spread, y, trainer, epochs)
    best = int(np.nanargmin(history.loss[0, :, -1]))
    epochs_run = int(history.epochs[0, best])
    # The paper's approximate error compares the last epoch with the one before it.
    earlier = starts[0, best]
    if epochs_run > 1:
        earlier, _ = train(earlier, (x - centre) / spread, y, trainer, epochs_run - 1)

    chain = as_model(trained, best)
    now, before = evaluate(chain, x), evaluate(as_model(earlier, 0), x)
    weighable = y > WEIGHABLE
    figures = PaperFigures(
        network="-".join(map(str, (inputs, *spec.hidden, 1))),
        points=len(y),
        epochs=epochs_run,
        cost=float(np.sum((now - y) ** 2)),
        approximate_error_pct=float(100 * np.mean(np.abs(1 - before / now)[weighable])),
        true_error_pct=float(100 * np.mean(np.abs(1 - now[weighable] / y[weighable]))),
    )
    costs = pd.DataFrame({"epoch": history.epoch, "cost": len(y) * np.asarray(history.loss[0, best])})
    costs = costs[costs["epoch"].shift(fill_value=0) < epochs_run]
    return PaperFit(chain, figures, costs, _weights_table(chain, [*PAPERS_INPUTS, *series.components[1:]]))


def _weights_table(chain: Chain, inputs: list[str]) -> pd.DataFrame:
    """A row for each connection, on the inputs as the paper scales them."""
    rows, sources = [], inputs
    for layer, step in enumerate(chain, start=1):
        assert isinstance(step, Dense)
        sinks = ["mass"] if layer == len(chain) else [f"h{layer}.{unit + 1}" for unit in range(len(step.bias))]
        for sink, bias, weights in zip(sinks, step.bias, step.weights, strict=True):
            rows += [
                (layer, source, sink, weight)
                for source, weight in zip(["bias", *sources], [bias, *weights], strict=True)
            ]
        sources = sinks
    return pd.DataFrame(rows, columns=["layer", "from", "to", "weight"])


def _training_points(series: Series, count: int) -> Examples:
    """Shared equally among the curves, and evenly spaced along each."""
    shares = np.array_split(range(count), len(series.ramps))
    curves = [averaged([ramp], max(len(share), 2)) for ramp, share in zip(series.ramps, shares, strict=True)]
    x = np.vstack(
        [
            paper_inputs(each.time_s, each.temperature_C, each.rate_K_min, fractions)
            for each, fractions in zip(curves, series.fractions, strict=True)
        ]
    )
    return Examples(x, np.concatenate([each.mass_pct for each in curves]) / 100)
