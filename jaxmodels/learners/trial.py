"""The job of a sweep: fit some candidates to some rows, and predict others."""

import math
from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from jaxmodels.arrays import Array
from jaxmodels.learners.base import Examples, Fit, Lesson, TableSize
from jaxmodels.learners.candidate import Candidate
from jaxmodels.learners.framing import input_coding, target_frame
from jaxmodels.learners.grades import fit_by_grade
from jaxmodels.learners.knowledge import Knowledge, Sample
from jaxmodels.learners.polynomial import Mean
from jaxmodels.learners.scaling import TargetScale, fit_scale, input_clip, screen
from jaxmodels.model.spread import Limits
from jaxmodels.model.steps import Chain, evaluate_columns, through
from jaxmodels.scoring import row_errors
from jaxmodels.synth.spec import Method

MOST_SCORED_ROWS = 5_000  # for the training error
SYNTHETIC_PER_REAL_ROW = 4
MOST_SYNTHETIC_ROWS = 10_000
MOST_SYNTHESISED_COLUMNS = 24
SYNTHESIS_SECONDS = {"bootstrap": 0.0, "copula": 0.2}
NETWORK_SYNTHESIS_SECONDS = 4.0


@dataclass(frozen=True, eq=False)
class FoldResult:
    """What one candidate did in one trial."""

    fit: Fit  # its chain runs from coded inputs to the target's units
    predicted: Array  # for the trial's held-out rows, with a column for each of any classes; NaN if the fit failed
    train_rows: int = 0
    train_loss: float = math.nan  # the mean squared error, or the log loss


@dataclass(frozen=True, eq=False, kw_only=True)
class Trial:
    candidates: tuple[Candidate, ...]
    target: str
    train: np.ndarray  # row numbers
    held: np.ndarray
    columns: int
    seed: int
    knowledge: Knowledge = field(default_factory=Knowledge)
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
        fitting = sum(
            each.learner.seconds(each.share_of(augmented if each.augment else self._size)) for each in self.candidates
        )
        return synthesis + fitting * max(1, self.knowledge.classes - 1)

    @property
    def _size(self) -> TableSize:
        return TableSize(len(self.train), self.columns)

    @property
    def _methods(self) -> set[Method]:
        return {candidate.augment for candidate in self.candidates if candidate.augment}

    @property
    def _synthetic_rows(self) -> int:
        asked = max(candidate.augment_rows or 0 for candidate in self.candidates)
        return asked or usual_synthetic_rows(len(self.train))

    @property
    def parts(self) -> tuple["Trial", ...]:
        return (self,)

    def unpredicted(self) -> np.ndarray:
        """What a fit that failed gives."""
        classes = self.knowledge.classes
        return np.full((len(self.held), classes) if classes else len(self.held), np.nan)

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
        known = self.knowledge
        weights, signs = known.weights(data, self.target), np.array(known.signs) if known.signs else None
        return Examples(data.x, data.targets[self.target], weights, known.classes, signs).only(rows)

    def _synthesise(self, method: Method, data: Sample) -> Examples:
        from jaxmodels.synth.augment import augment  # slow to import, and seldom needed

        x, y, *_ = self._examples(data, self.train)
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
        limits = data.limits.get(self.target, Limits())
        if first.learner.UNSCALED:
            return _Prepared(self, batch, Lesson(real, None, self.seed, len(data.x)), (), (limits.clip(),), real, held)

        frame = target_frame(real, first.transform, self.knowledge, limits)
        coding, signs = input_coding(frame.to_learner(real), first.transform, size.columns)
        taught = real
        if first.augment:
            taught = _with_synthetic(real, synthetic[first.augment], first.learner.most_rows(self.columns))
        examples = frame.to_learner(taught._replace(x=through(coding, taught.x), signs=signs))
        coding = (*coding, input_clip(examples.x))
        watch = frame.to_learner(held._replace(x=through(coding, held.x), signs=signs)) if self.watch_held else None
        return _Prepared(self, batch, Lesson(examples, watch, self.seed, len(data.x)), coding, frame.back, real, held)


def _with_synthetic(real: Examples, made: Examples, most_rows: int) -> Examples:
    """Real rows come first where a learner takes only so many."""
    made = made.only(np.arange(min(len(made.y), most_rows - len(real.y))))
    weights = None if real.weights is None else np.append(real.weights, made.row_weights)
    return real._replace(x=np.vstack([real.x, made.x]), y=np.append(real.y, made.y), weights=weights)


class _Prepared(NamedTuple):
    """A batch of a trial's candidates, ready for their learners."""

    trial: Trial
    batch: tuple[Candidate, ...]
    lesson: Lesson
    before: Chain  # from coded inputs to the lesson's
    after: Chain  # from the lesson's target to the real one
    trained: Examples
    held: Examples

    @property
    def likeness(self) -> Hashable:
        """The same for folds that one call can fit."""
        examples = self.lesson.examples
        return self.batch, examples.x.shape[1], examples.classes, () if examples.signs is None else (*examples.signs,)

    def result(self, fit: Fit) -> FoldResult:
        if not fit.chain:
            return FoldResult(replace(fit, curve=None), self.trial.unpredicted())
        chain = (*self.before, *fit.chain, *self.after)
        scored = self.trained.only(np.arange(min(len(self.trained.y), MOST_SCORED_ROWS)))
        predicted = self._predicted(chain, self.held.x)
        if self.batch[0].learner.UNSCALED:  # where a formula is not defined, it knows no more than the mean
            predicted = np.where(np.isnan(predicted), self.trained.y.mean(), predicted)
        return FoldResult(
            fit=replace(fit, chain=chain) if self.trial.keep_models else replace(fit, chain=(), curve=None),
            predicted=predicted,
            train_rows=len(self.trained.y),
            train_loss=float(np.mean(row_errors(scored.y, self._predicted(chain, scored.x)) ** 2)),
        )

    def _predicted(self, chain: Chain, x: np.ndarray) -> np.ndarray:
        columns = evaluate_columns(chain, x)
        return columns if self.trained.classes else columns[:, 0]


def _fit_all(folds: Sequence[_Prepared]) -> list[list[Fit]]:
    """For each of some folds that are alike, the fit of each candidate."""
    batch, lessons = folds[0].batch, [fold.lesson for fold in folds]
    learners = [candidate.learner for candidate in batch]
    if lessons[0].examples.classes == 1:  # one group held all the others
        return Mean.fit_each([Mean()] * len(batch), lessons)
    if batch[0].transform.by_grade:
        return fit_by_grade(learners, lessons)
    return type(learners[0]).fit_each(learners, lessons)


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
            alike[prepared.likeness].append(prepared)
        results: dict[tuple[Trial, Candidate], FoldResult] = {}
        for folds in alike.values():
            for fold, own in zip(folds, _fit_all(folds), strict=True):
                results |= {(fold.trial, each): fold.result(fit) for each, fit in zip(fold.batch, own, strict=True)}
        return [results[part, candidate] for part in self.parts for candidate in part.candidates]
