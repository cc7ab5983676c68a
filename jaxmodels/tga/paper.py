"""The thermogravimetry paper's own model: a small sigmoid network of temperature, heating rate and time."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import jax
import numpy as np
import optax
from flax import struct

from jaxmodels.learners.networks import as_chain
from jaxmodels.model.steps import Chain, Dense, evaluate
from jaxmodels.nets.architecture import plain
from jaxmodels.tga.isoconversion import averaged
from jaxmodels.tga.model import paper_inputs
from jaxmodels.tga.ramp import Ramp
from jaxmodels.tga.spec import TgaSpec
from jaxmodels.training.experiment import train
from jaxmodels.training.gradient import from_optax
from jaxmodels.training.lm import levenberg_marquardt
from jaxmodels.training.loop import EpochResult, Trainer
from jaxmodels.training.population import init_population

POINTS_PER_CURVE = 59


class _Halted(struct.PyTreeNode):
    """A trainer that stops at an epoch which is data, so that a shorter run needs no new program."""

    inner: Trainer
    epoch: Any

    @property
    def second_order(self) -> bool:
        return self.inner.second_order

    def init(self, problem: Any, params: Any) -> Any:
        return self.inner.init(problem, params)

    def step(self, problem: Any, params: Any, state: Any, epoch: jax.Array) -> EpochResult:
        step = self.inner.step(problem, params, state, epoch)
        return step._replace(converged=step.converged | (epoch >= self.epoch))


@dataclass(frozen=True)
class PaperFit:
    chain: Chain  # from `paper_inputs` to mass / 100
    figures: dict[str, Any]


def fit_paper_network(ramps: Sequence[Ramp], spec: TgaSpec) -> PaperFit:
    counts = [len(part) for part in np.array_split(range(spec.points or POINTS_PER_CURVE * len(ramps)), len(ramps))]
    points = [averaged([ramp], max(count, 2)) for ramp, count in zip(ramps, counts, strict=True)]
    x = np.vstack([paper_inputs(each.time_s, each.temperature_C, each.rate_K_min) for each in points])
    y = np.concatenate([each.mass_pct for each in points]) / 100

    # Standardising only changes the first layer's weights, and LM converges far sooner with it.
    second_order = spec.trainer == "lm"
    centre, spread = (x.mean(axis=0), x.std(axis=0) + 1e-3) if second_order else (np.zeros(3), np.ones(3))
    epochs = spec.epochs or (500 if second_order else 100_000)
    descent = from_optax(optax.sgd(optax.linear_schedule(5.0, 2.0, epochs)))
    trainer: Trainer = levenberg_marquardt(regularise=False, damping=0.01) if second_order else descent
    network = plain(spec.hidden, "sigmoid", sigmoid_output=True)

    def as_model(weights: np.ndarray) -> Chain:
        first, *rest = as_chain(network, 3, weights)
        assert isinstance(first, Dense)
        return replace(
            first, weights=first.weights / spread, bias=first.bias - first.weights @ (centre / spread)
        ), *rest

    starts = init_population(spec.seed, network, inputs=3, starts=spec.starts)
    trained, history = train(starts, (x - centre) / spread, y, _Halted(trainer, epochs), epochs)
    best = int(np.nanargmin(history.loss[0, :, -1]))
    ran, winner = int(history.epochs[0, best]), starts.replace(weights=starts.weights[:, best : best + 1])
    earlier, _ = train(winner, (x - centre) / spread, y, _Halted(trainer, ran - 1), epochs)
    chain = as_model(np.asarray(trained.weights[0, best]))
    now, before = evaluate(chain, x), evaluate(as_model(np.asarray(earlier.weights[0, 0])), x)
    weighable = y > 0.01  # a percentage of almost nothing says nothing
    figures = {
        "network": "-".join(map(str, (3, *spec.hidden, 1))),
        "points": len(y),
        "epochs": ran,
        "cost": float(np.sum((now - y) ** 2)),
        "approximate_error_pct": float(100 * np.mean(np.abs(1 - before / now)[weighable])),
        "true_error_pct": float(100 * np.mean(np.abs(1 - now[weighable] / y[weighable]))),
    }
    return PaperFit(chain, figures)
