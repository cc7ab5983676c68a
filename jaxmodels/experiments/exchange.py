"""D- and I-optimal designs, by Fedorov's exchange from many starts. It also shares any design among blocks."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from jaxmodels.experiments.space import Space
from jaxmodels.regression.terms import contrasts

RIDGE = 1e-6  # in rows, so that a start need not be able to fit the model
LEAST_GAIN = 1e-6
POOL_DRAWS = 12_000
LARGEST_POOL = 2_500  # with more points than this, the search moves one factor at a time instead
# The search ends after so many swaps have been weighed, or so many fresh tries have brought nothing.
MOST_WEIGHED = 4e8
STEP_OVERHEAD = 10_000  # the fixed cost of a step, as so many swaps
PATIENCE = 900
FRESH_EVERY = 50  # idle tries, after which one starts from nothing
SHAKEN_SHARE = 0.15  # of the runs, which a fresh try replaces at random
POLISHING_REACHES = (0.3, 0.2, 0.1, 0.1, 0.05, 0.05, 0.02, 0.02)
NEAR_POINTS = 1_500
BLOCKING_STARTS = 20

Expand = Callable[[np.ndarray], np.ndarray]  # from points to the model's columns


class Found(NamedTuple):
    merit: float
    points: np.ndarray


@dataclass(eq=False)
class Search:
    space: Space
    expand: Expand
    blocks: np.ndarray  # the columns that each run's block gives it, whatever its settings
    earlier: np.ndarray  # the model's and the blocks' columns of runs already made
    moments: np.ndarray | None  # of the model's columns over the space, for an I-optimal design
    rng: np.random.Generator
    weighed: float = 0

    def best(self) -> np.ndarray:
        """Iterated local search: shake a few runs, exchange until nothing gains, and go on from there if no worse."""
        outline = self.space.outline(POOL_DRAWS, self.rng)
        pool, is_whole = self.rng.permutation(outline)[:LARGEST_POOL], len(outline) <= LARGEST_POOL
        runs = len(self.blocks)
        best = current = Found(-np.inf, self.rng.choice(pool, runs))
        idle = 0
        while self.weighed < MOST_WEIGHED and idle < PATIENCE:
            is_fresh = (idle + 1) % FRESH_EVERY == 0
            shaken = self.rng.permutation(runs) < (runs if is_fresh else max(2, SHAKEN_SHARE * runs))
            start = np.where(shaken[:, None], self.rng.choice(pool, runs), current.points)
            found = self._exchanged(start, pool) if is_whole else self._by_coordinates(start, pool)
            current = found if is_fresh or found.merit >= current.merit else current
            best, idle = (found, 0) if found.merit > best.merit + LEAST_GAIN else (best, idle + 1)
        return best.points

    def polished(self, points: np.ndarray) -> np.ndarray:
        """With settings between the ends and the middle of each range."""
        for reach in POLISHING_REACHES:
            near = self.space.around(points, reach, NEAR_POINTS // len(points) + 1, self.rng)
            points = self._exchanged(points, np.vstack([points, near])).points
        return points

    def merit(self, points: np.ndarray) -> float:
        """The log of the determinant's root, or minus the log of the mean variance of a prediction."""
        information = self._information(np.hstack([self.expand(points), self.blocks]))
        if self.moments is None:
            return float(np.linalg.slogdet(information)[1] / len(information))
        return -float(np.log(np.trace(np.linalg.solve(information, self.moments))))

    def _by_coordinates(self, points: np.ndarray, pool: np.ndarray) -> Found:
        found = Found(-np.inf, points)
        if self.space.limits.is_equation.any():  # which no one factor can change alone
            found = self._exchanged(points, pool)
        while True:
            changed = []
            for place, dial in enumerate(self.space.dials):
                for level in dial.spread(3):
                    changed.append(found.points.copy())
                    changed[-1][:, place] = level
            options = np.vstack(changed)
            options = np.where(
                self.space.limits.hold(options)[:, None], options, np.vstack([found.points] * len(changed))
            )
            better = self._each_among(found.points, options.reshape(len(changed), len(points), -1))
            if better.merit < found.merit + LEAST_GAIN:
                return better
            found = better

    def _each_among(self, points: np.ndarray, options: np.ndarray) -> Found:
        """One pass, in which each run takes the best of its own options."""
        points, columns = points.copy(), np.hstack([self.expand(points), self.blocks])
        offered = self.expand(options.reshape(-1, points.shape[1])).reshape(*options.shape[:2], -1)
        for run, block in enumerate(self.blocks):
            own = np.hstack([offered[:, run], np.tile(block, (len(options), 1))])
            gains = self._gains(np.linalg.inv(self._information(columns)), columns[[run]], own)[0]
            if gains.max() > LEAST_GAIN:
                points[run], columns[run] = options[gains.argmax(), run], own[gains.argmax()]
        self.weighed += len(points) * (
            20 * columns.shape[1] ** 2 + STEP_OVERHEAD
        )  # in the time that so many swaps take
        return Found(self.merit(points), points)

    def _exchanged(self, points: np.ndarray, pool: np.ndarray) -> Found:
        """Make the best swap of a run for a point of the pool, until none gains."""
        points, columns, offered = points.copy(), np.hstack([self.expand(points), self.blocks]), self.expand(pool)
        kinds, kind_of = np.unique(self.blocks, axis=0, return_inverse=True)
        by_block = [np.hstack([offered, np.tile(kind, (len(pool), 1))]) for kind in kinds]
        for _ in range(4 * len(points)):
            inverse, gains = np.linalg.inv(self._information(columns)), np.empty((len(points), len(pool)))
            for kind, own in enumerate(by_block):
                gains[kind_of == kind] = self._gains(inverse, columns[kind_of == kind], own)
            self.weighed += gains.size + STEP_OVERHEAD
            run, choice = np.unravel_index(gains.argmax(), gains.shape)
            if gains[run, choice] <= LEAST_GAIN:
                break
            points[run], columns[run] = pool[choice], by_block[kind_of[run]][choice]
        return Found(self.merit(points), points)

    def _gains(self, inverse: np.ndarray, old: np.ndarray, new: np.ndarray) -> np.ndarray:
        """(old, new): the share by which each swap would improve the criterion."""
        old_in, new_in = old @ inverse, new @ inverse
        stays, comes, both = 1 - np.vecdot(old_in, old)[:, None], 1 + np.vecdot(new_in, new), old_in @ new.T
        ratio = stays * comes + both**2  # of the determinants
        if self.moments is None:
            return np.asarray(ratio - 1)
        old_out, new_out = old_in @ self.moments, new_in @ self.moments
        fall = (
            stays * np.vecdot(new_out, new_in)
            + 2 * both * (old_out @ new_in.T)
            - comes * np.vecdot(old_out, old_in)[:, None]
        )
        return np.where(ratio > RIDGE, fall / np.maximum(ratio, RIDGE) / np.vdot(inverse, self.moments), -np.inf)

    def _information(self, columns: np.ndarray) -> np.ndarray:
        return np.asarray(columns.T @ columns + self.earlier.T @ self.earlier + RIDGE * np.eye(columns.shape[1]))


def even_blocks(runs: int, blocks: int) -> np.ndarray:
    return np.arange(runs) * blocks // runs


def share_among_blocks(columns: np.ndarray, blocks: int, rng: np.random.Generator) -> np.ndarray:
    """Each run's block, by swapping pairs until the blocks are as unlike the model's columns as they can be."""
    basis = np.linalg.qr(columns).Q
    hat = basis @ basis.T
    apart = hat.diagonal()[:, None] + hat.diagonal() - 2 * hat

    def settled(labels: np.ndarray) -> tuple[float, np.ndarray]:
        while True:
            pull = hat @ np.eye(blocks)[labels]
            moving = pull[:, labels] - pull[np.arange(len(labels)), labels][:, None]
            change = np.where(labels[:, None] == labels, 0, moving + moving.T + apart)
            one, other = np.unravel_index(change.argmin(), change.shape)
            if change[one, other] > -LEAST_GAIN:
                return float(np.sum((basis.T @ contrasts(labels, blocks)) ** 2)), labels
            labels[[one, other]] = labels[[other, one]]

    starts = (rng.permutation(even_blocks(len(columns), blocks)) for _ in range(BLOCKING_STARTS))
    return min(map(settled, starts), key=lambda found: found[0])[1]
