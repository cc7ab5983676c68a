"""The job of a sweep: fit some candidates to some rows, and predict others."""

import math
from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from jaxmodels.arrays import Array
from jaxmodels.learners.base import Examples, Fit, Lesson, TableSize
from jaxmodels.learners.candidate import Candidate
from jaxmodels.learners.scaling import TargetScale, fit_scale, input_clip, principal_components, screen, target_clip
from jaxmodels.model.spread import Limits
from jaxmodels.model.steps import Chain, evaluate, through
from jaxmodels.synth.spec import Method

MOST_SCORED_ROWS = 5_000  # for the training error
SYNTHETIC_PER_REAL_ROW = 4
MOST_SYNTHETIC_ROWS = 10_000
MOST_SYNTHESISED_COLUMNS = 24
SYNTHESIS_SECONDS = {"bootstrap": 0.0, "copula": 0.2}
NETWORK_SYNTHESIS_SECONDS = 4.0


class Sample(NamedTuple):
    """The data that all trials on one table share."""

    x: np.ndarray
    targets: dict[str, np.ndarray]
    widths: tuple[int, ...] = ()  # the coded columns of each input, for synthetic rows; default: one each
    limits: Mapping[str, Limits] = {}  # by target


@dataclass(frozen=True, eq=False)
class FoldResult:
    """What one candidate did in one trial."""

    fit: Fit  # its chain runs from coded inputs to the target's units
    predicted: Array  # for the trial's held-out rows; NaN if the fit failed
    train_rows: int = 0
    train_mse: float = math.nan


@dataclass(frozen=True, eq=False, kw_only=True)
class Trial:
    candidates: tuple[Candidate, ...]
    target: str
    train: np.ndarray  # row numbers
    held: np.ndarray
    columns: int
    seed: int
    watch_held: bool = False  # stop early and choose among starts on the held rows, which then cannot give a score
    keep_models: bool = False

    @property
    def result_type(self) -> type[list[FoldResult]]:
        return list[FoldResult]

    @property
    def accelerated(self) -> bool:
        return self.candidates[0].learner.ACCELERATED

    @property
    def program(self) -> Hashable:
        return self.candidates[0].program(self._size)

    @property
    def seconds(self) -> float:
        augmented = TableSize(len(self.train) + self._synthetic_rows, self.columns)
        synthesis = sum(SYNTHESIS_SECONDS.get(method, NETWORK_SYNTHESIS_SECONDS) for method in self._methods)
        return synthesis + sum(
            each.learner.seconds(each.share_of(augmented if each.augment else self._size)) for each in self.candidates
        )

    @property
    def _size(self) -> TableSize:
        return TableSize(len(self.train), self.columns)

    @property
    def _methods(self) -> set[Method]:
        return {candidate.augment for candidate in self.candidates if candidate.augment}

    @property
    def _synthetic_rows(self) -> int:
        return max(candidate.augment_rows or 0 for candidate in self.candidates) or usual_synthetic_rows(
            len(self.train)
        )

    @property
    def parts(self) -> tuple["Trial", ...]:
        return (self,)

    def run(self, data: Sample) -> list[FoldResult]:
        return JointTrial(self.parts).run(data)

    def prepared(self, data: Sample) -> Iterator["_Prepared"]:
        """One for each batch of candidates that can be fitted in one call."""
        batches = defaultdict(list)
        for candidate in self.candidates:
            batches[candidate.batch(self._size)].append(candidate)
        synthetic = {method: self._synthesise(method, data) for method in self._methods}
        return (self._prepare(tuple(batch), data, synthetic) for batch in batches.values())

    def _examples(self, data: Sample, rows: np.ndarray) -> Examples:
        return Examples(data.x[rows], data.targets[self.target][rows])

    def _synthesise(self, method: Method, data: Sample) -> Examples:
        from jaxmodels.synth.augment import augment  # slow to import, and seldom needed

        x, y = self._examples(data, self.train)
        scaled_y = TargetScale.fit(y, logged=False)(y)
        modelled = screen(fit_scale(x, compress=False), x, scaled_y, MOST_SYNTHESISED_COLUMNS).columns
        widths = data.widths or (1,) * self.columns
        return Examples(*augment(x, y, widths, modelled, method, self._synthetic_rows, self.seed))

    def _prepare(self, batch: tuple[Candidate, ...], data: Sample, synthetic: Mapping[Method, Examples]) -> "_Prepared":
        first = batch[0]  # they differ only in their learners' settings
        size = first.share_of(self._size)
        rows = self.train
        if size.rows < len(rows):
            rows = np.random.default_rng(self.seed).choice(rows, size.rows, replace=False)
        real, held = self._examples(data, rows), self._examples(data, self.held)

        target_scale = TargetScale.fit(real.y, first.transform.log_target)
        scale = fit_scale(real.x, first.transform.log_inputs)
        if first.transform.components:
            coding: Chain = (scale, principal_components(scale(real.x), size.columns))
        else:
            coding = (screen(scale, real.x, target_scale(real.y), size.columns),)
        x, y = real
        if first.augment:  # real rows come first where a learner takes only so many
            room = first.learner.most_rows(self.columns) - size.rows
            made = synthetic[first.augment]
            x, y = np.vstack([x, made.x[:room]]), np.concatenate([y, made.y[:room]])
        examples = Examples(through(coding, x), target_scale(y))
        clip = input_clip(examples.x)
        watch = Examples(clip(through(coding, held.x)), target_scale(held.y)) if self.watch_held else None
        back = (*target_scale.undoing(), target_clip(real.y, data.limits.get(self.target, Limits())))
        return _Prepared(
            self, batch, Lesson(examples, watch, self.seed, len(data.x)), (*coding, clip), back, real, held
        )


class _Prepared(NamedTuple):
    """A batch of a trial's candidates, ready for their learners."""

    trial: Trial
    batch: tuple[Candidate, ...]
    lesson: Lesson
    before: Chain  # from coded inputs to the lesson's
    after: Chain  # from the lesson's target to the real one
    trained: Examples
    held: Examples

    def result(self, fit: Fit) -> FoldResult:
        if not fit.chain:
            return FoldResult(replace(fit, curve=None), np.full(len(self.held.y), np.nan))
        chain = (*self.before, *fit.chain, *self.after)
        train_errors = evaluate(chain, self.trained.x[:MOST_SCORED_ROWS]) - self.trained.y[:MOST_SCORED_ROWS]
        return FoldResult(
            fit=replace(fit, chain=chain) if self.trial.keep_models else replace(fit, chain=(), curve=None),
            predicted=evaluate(chain, self.held.x),
            train_rows=len(self.trained.y),
            train_mse=float(np.mean(train_errors**2)),
        )


def usual_synthetic_rows(real_rows: int) -> int:
    return min(SYNTHETIC_PER_REAL_ROW * real_rows, MOST_SYNTHETIC_ROWS)


@dataclass(frozen=True, eq=False)
class JointTrial:
    """Trials of the same candidates on several folds, as one job. Networks then train on all folds in one program."""

    parts: tuple[Trial, ...]

    @property
    def result_type(self) -> type[list[FoldResult]]:
        return list[FoldResult]

    @property
    def accelerated(self) -> bool:
        return self.parts[0].accelerated

    @property
    def program(self) -> Hashable:
        return self.parts[0].program

    @property
    def seconds(self) -> float:
        return sum(part.seconds for part in self.parts)

    def run(self, data: Sample) -> list[FoldResult]:
        """Each part's results in turn."""
        alike = defaultdict(list)
        for prepared in (each for part in self.parts for each in part.prepared(data)):
            alike[prepared.batch, prepared.lesson.examples.x.shape[1]].append(prepared)
        results: dict[tuple[Trial, Candidate], FoldResult] = {}
        for (batch, _), folds in alike.items():
            learners = [candidate.learner for candidate in batch]
            fits = type(learners[0]).fit_each(learners, [fold.lesson for fold in folds])
            for fold, own in zip(folds, fits, strict=True):
                results |= {(fold.trial, each): fold.result(fit) for each, fit in zip(batch, own, strict=True)}
        return [results[part, candidate] for part in self.parts for candidate in part.candidates]
