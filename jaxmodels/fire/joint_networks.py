"""The paper's deep networks as it had them: every descriptor in, and all the targets out at once."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from jaxmodels.learners.knowledge import Sample
from jaxmodels.learners.networks import MOST_INPUTS, Net
from jaxmodels.learners.relu_networks import PAPERS_DEEP, PAPERS_DEEPER
from jaxmodels.learners.scaling import fit_scale, input_clip, screen
from jaxmodels.model.steps import Chain, Dense
from jaxmodels.synth.spec import Method

if TYPE_CHECKING:
    import jax

NETWORKS: dict[str, Net] = {"deep": PAPERS_DEEP, "deeper": PAPERS_DEEPER}
UNMEASURED = 1e6  # stands for a gap among standardised targets
SECONDS_PER_WEIGHT_AND_ROW = 1.5e-10


@dataclass(frozen=True)
class JointFit:
    """A job. Its chain has an output for each target of the sample, and is empty if training diverged."""

    name: str
    rows: tuple[int, ...]
    columns: int
    seed: int
    augment: Method | None = None
    augment_rows: int = 0

    @property
    def result_type(self) -> type[Chain]:
        return Chain

    @property
    def accelerated(self) -> bool:
        return True

    @property
    def program(self) -> Hashable:
        return self.name

    @property
    def seconds(self) -> float:
        net, rows = NETWORKS[self.name], len(self.rows) + self.augment_rows
        return SECONDS_PER_WEIGHT_AND_ROW * net.architecture.weights(self.columns) * rows * net.training.epochs

    def run(self, data: Sample) -> Chain:
        from jaxmodels.learners.network_fits import as_chains  # these load JAX
        from jaxmodels.populations.starts import init_population
        from jaxmodels.populations.training import train
        from jaxmodels.training.gradient import adam

        x, y = self._examples(data)
        scale, centre, spread = fit_scale(x, compress=False), np.nanmean(y, axis=0), np.nanstd(y, axis=0)
        spread = np.where(spread > 0, spread, 1)
        scaled, net = scale(x), NETWORKS[self.name]
        population = init_population(self.seed, net.architecture, scaled.shape[1], outputs=y.shape[1], starts=1)
        trainer = adam(net.training.learning_rate or 0, net.training.batch_size)
        targets = np.nan_to_num((y - centre) / spread, nan=UNMEASURED)
        trained, _ = train(population, scaled, targets, trainer, net.training.epochs, loss=_where_measured, threads=1)
        if not np.isfinite(weights := np.asarray(trained.weights[0])).all():
            return ()
        (layers,) = as_chains(net.architecture, scaled.shape[1], weights, outputs=y.shape[1])
        return scale, input_clip(scaled), *layers, Dense(np.diag(spread), np.nan_to_num(centre))

    def _examples(self, data: Sample) -> tuple[np.ndarray, np.ndarray]:
        """Synthetic rows are made with the other targets among the inputs."""
        rows = list(self.rows)
        x, y = data.x[rows], np.column_stack(list(data.targets.values()))[rows]
        if not self.augment:
            return x, y
        from jaxmodels.synth.augment import augment

        fullest = int(np.isnan(y).sum(axis=0).argmin())
        known = ~np.isnan(y[:, fullest])
        real, lead = np.hstack([x, np.delete(y, fullest, axis=1)])[known], y[known, fullest]
        telling = screen(fit_scale(x[known], compress=False), x[known], lead, MOST_INPUTS).columns
        modelled = np.append(telling, np.arange(x.shape[1], real.shape[1]))
        made, made_lead = augment(real, lead, [1] * real.shape[1], modelled, self.augment, self.augment_rows, self.seed)
        made_x, others = np.hsplit(made, [x.shape[1]])
        return np.vstack([x, made_x]), np.vstack([y, np.insert(others, fullest, made_lead, axis=1)])


def _where_measured(predicted: "jax.Array", y: "jax.Array") -> "jax.Array":
    return ((y < UNMEASURED) * (predicted - y)) ** 2
