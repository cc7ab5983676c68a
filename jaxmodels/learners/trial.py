"""The job of a sweep: fit some candidates to some rows, and predict others."""

import math
from collections import defaultdict
from collections.abc import Hashable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from jaxmodels.arrays import Array
from jaxmodels.learners.base import Examples, Fit, Learner
from jaxmodels.learners.networks import Net
from jaxmodels.learners.scaling import fit_scale, screen, standardise_target
from jaxmodels.model.steps import evaluate
from jaxmodels.nets.wiring import shared_frame
from jaxmodels.synth.spec import Method

MOST_SCORED_ROWS = 5_000  # for the training error
SYNTHETIC_PER_REAL_ROW, MOST_SYNTHETIC_ROWS, MOST_SYNTHESISED_COLUMNS = 4, 10_000, 24
SYNTHESIS_SECONDS = {"bootstrap": 0.0, "copula": 0.2}  # networks take about 4

Rows = tuple[np.ndarray, np.ndarray]  # coded inputs, and a target


class Sample(NamedTuple):
    """The data that all trials on one table share."""

    x: np.ndarray
    targets: dict[str, np.ndarray]


@dataclass(frozen=True)
class Candidate:
    learner: Learner
    compress: bool = False  # take logs, in effect, of skewed inputs
    log_target: bool = False
    augment: Method | None = None  # also train on synthetic rows, made from the training rows

    def shape(self, rows: int, columns: int) -> tuple[int, int]:
        """The rows and columns that its learner gets from a table of this size."""
        rows = min(rows, self.learner.most_rows(columns))
        return rows, self.learner.most_columns(rows, columns)

    def program(self, rows: int, columns: int) -> Hashable:
        """Candidates with the same value run the same code: for networks, one compiled program."""
        if not isinstance(net := self.learner, Net):
            return type(net)
        rows, inputs = self.shape(rows, columns)
        return shared_frame(net.architecture, inputs, 1, rows, net.training.trainer == "lm")

    def batch(self, rows: int, columns: int) -> Hashable:
        """Candidates with the same value can be fitted in one call."""
        together = self.learner.training if isinstance(self.learner, Net) else type(self.learner)
        return together, self.compress, self.log_target, self.augment, self.shape(rows, columns)


@dataclass(frozen=True, eq=False)
class Result:
    fit: Fit  # its chain runs from coded inputs to the target's units
    predicted: Array  # for the trial's held-out rows; NaN if the fit failed
    train_rows: int = 0
    train_mse: float = math.nan


@dataclass(frozen=True, eq=False)
class Trial:
    candidates: tuple[Candidate, ...]
    target: str
    train: np.ndarray  # row numbers
    held: np.ndarray
    columns: int
    seed: int
    watch_held: bool = False  # stop early and choose among starts on the held rows, which then cannot give a score
    keep_models: bool = False
    widths: tuple[int, ...] = ()  # the coded columns of each input, for synthetic rows; default: one each

    @property
    def result_type(self) -> type[list[Result]]:
        return list[Result]

    @property
    def accelerated(self) -> bool:
        return isinstance(self.candidates[0].learner, Net)

    @property
    def program(self) -> Hashable:
        return self.candidates[0].program(len(self.train), self.columns)

    @property
    def seconds(self) -> float:
        rows = {c: len(self.train) + bool(c.augment) * self._synthetic_rows for c in self.candidates}
        synthesis = sum(SYNTHESIS_SECONDS.get(method, 4.0) for method in self._methods)
        return synthesis + sum(c.learner.seconds(*c.shape(rows[c], self.columns)) for c in self.candidates)

    @property
    def _methods(self) -> set[Method]:
        return {candidate.augment for candidate in self.candidates if candidate.augment}

    @property
    def _synthetic_rows(self) -> int:
        return min(SYNTHETIC_PER_REAL_ROW * len(self.train), MOST_SYNTHETIC_ROWS)

    def run(self, data: Sample) -> list[Result]:
        batches = defaultdict(list)
        for candidate in self.candidates:
            batches[candidate.batch(len(self.train), self.columns)].append(candidate)
        made = {method: self._synthesise(method, data) for method in self._methods}
        results = {c: r for batch in batches.values() for c, r in zip(batch, self._fit(batch, data, made), strict=True)}
        return [results[candidate] for candidate in self.candidates]

    def _synthesise(self, method: Method, data: Sample) -> Rows:
        from jaxmodels.synth.augment import augment  # slow to import, and seldom needed

        x, y = data.x[self.train], data.targets[self.target][self.train]
        scale = fit_scale(x, compress=False)
        modelled = screen(scale, scale(x), standardise_target(y, False)[0], MOST_SYNTHESISED_COLUMNS).columns
        return augment(x, y, self.widths or (1,) * self.columns, modelled, method, self._synthetic_rows, self.seed)

    def _fit(self, batch: list[Candidate], data: Sample, made: dict[Method, Rows]) -> list[Result]:
        first = batch[0]
        rows, columns = first.shape(len(self.train), self.columns)
        train = self.train
        if rows < len(train):
            train = np.random.default_rng(self.seed).choice(train, rows, replace=False)
        x, y, held_x = data.x[train], data.targets[self.target][train], data.x[self.held]
        scaled_y, back = standardise_target(y, first.log_target)
        scale = fit_scale(x, first.compress)
        scale = screen(scale, scale(x), scaled_y, columns)
        examples, watch = Examples(scale(x), scaled_y), None
        if first.augment:  # real rows come first where a learner takes only so many
            room = first.learner.most_rows(self.columns) - rows
            made_x, made_y = (values[:room] for values in made[first.augment])
            made_y = standardise_target(y, first.log_target, made_y)[0]
            examples = Examples(np.vstack([examples.x, scale(made_x)]), np.concatenate([scaled_y, made_y]))
        if self.watch_held:
            held_y = data.targets[self.target][self.held]
            watch = Examples(scale(held_x), standardise_target(y, first.log_target, held_y)[0])
        learners = [candidate.learner for candidate in batch]
        results = []
        for fit in type(first.learner).fit_each(learners, examples, watch, self.seed):
            if not fit.chain:
                results.append(Result(replace(fit, curve=None), np.full(len(self.held), np.nan)))
                continue
            chain = (scale, *fit.chain, *back)
            train_mse = np.mean((evaluate(chain, x[:MOST_SCORED_ROWS]) - y[:MOST_SCORED_ROWS]) ** 2)
            kept = replace(fit, chain=chain) if self.keep_models else replace(fit, chain=(), curve=None)
            results.append(Result(kept, evaluate(chain, held_x), rows, float(train_mse)))
        return results
