"""The textbook designs, from pydoe, laid over a space's ranges."""

import itertools
import math

import numpy as np

from jaxmodels.errors import InputError
from jaxmodels.experiments.space import Space
from jaxmodels.experiments.spec import MOST_RUNS

GENERATOR_TRIES = 3_000
FILLING_POOL = 4_000


def full_factorial(space: Space, levels: int) -> np.ndarray:
    values = [dial.spread(levels) for dial in space.dials]
    if (runs := math.prod(map(len, values))) > MOST_RUNS:
        raise InputError(
            f"A full factorial would have {runs:,} runs, and the limit is {MOST_RUNS:,}. Leave out --kind."
        )
    return np.array(list(itertools.product(*values)))


def fraction(space: Space, runs: int) -> np.ndarray:
    """The largest that fits: regular in a power of two runs, and otherwise Plackett and Burman's."""
    import pydoe

    factors = len(space.dials)
    if wide := [dial.name for dial in space.dials if len(dial.levels) > 2]:
        raise InputError(f"A fractional factorial has two levels of each factor, but {wide[0]!r} has more.")
    base = min(factors, int(math.log2(runs)))
    if base == factors:
        return full_factorial(space, 2)
    if runs in (12, 20, 24) and (found := orthogonal(space, runs)):
        return found[0]
    if factors >= 2**base:
        raise InputError(
            f"A fraction of {factors} factors needs {2 ** factors.bit_length()} runs or more. Raise --runs."
        )
    signs = pydoe.ff2n(base)
    words = _generators(base, factors)
    return _laid_over(
        space, np.column_stack([signs[:, word >> np.arange(base) & 1 == 1].prod(axis=1) for word in words])
    )


def orthogonal(space: Space, runs: int) -> list[np.ndarray]:
    """Plackett and Burman's design in so many runs, if pydoe has one."""
    odd_part = runs // (runs & -runs)
    if runs % 4 or odd_part not in (1, 3, 5) or len(space.dials) >= runs:
        return []
    import pydoe

    return [_laid_over(space, pydoe.pbdesign(runs - 1)[:, : len(space.dials)])]


def _generators(base: int, factors: int) -> np.ndarray:
    """Each factor as the bits of the base factors that it multiplies, with as few short aliases as can be found."""
    every = np.arange(1, 2**base)
    sizes = np.bitwise_count(every)

    def aberration(words: np.ndarray) -> tuple[int, ...]:
        """The ways in which three, four and five factors multiply to nothing, by the Walsh transform."""
        sums = (1 - 2 * (np.bitwise_count(every[:, None] & words) % 2).astype(int)).sum(axis=1)
        return tuple(int(np.sum(sums**power)) for power in (3, 4, 5))

    rng, tries = np.random.default_rng(0), []
    for allowed in (every[sizes > 1], every[(sizes > 1) & (sizes % 2 == 1)]):  # odd words never alias a main effect
        if len(allowed) >= factors - base:
            drawn = (rng.choice(allowed, factors - base, replace=False) for _ in range(GENERATOR_TRIES))
            tries += [np.append(every[sizes == 1], added) for added in drawn]
    return min(tries, key=aberration)


def central_composite(space: Space) -> np.ndarray:
    """Face-centred, so that it keeps within the ranges. From five factors on, its cube is a half fraction."""
    import pydoe

    factors = _ranges(space, "A central composite", fewest=2)
    cube = fraction(space, 2 ** (factors - 1)) if factors >= 5 else full_factorial(space, 2)
    return np.vstack([cube, _laid_over(space, pydoe.star(factors, alpha="faced")[0])])


def box_behnken(space: Space) -> np.ndarray:
    import pydoe

    return _laid_over(space, pydoe.bbdesign(_ranges(space, "A Box-Behnken", fewest=3), center=0))


def centre_points(space: Space, count: int) -> np.ndarray:
    """In the middle of each range, and at each listed level in turn."""
    columns = [np.resize(dial.levels or dial.at(np.array([0.5])), count) for dial in space.dials]
    return np.column_stack(columns).astype(float)


def space_filling(space: Space, runs: int, earlier: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A Latin hypercube of low discrepancy. Under limits or beside earlier runs, the points that crowd least."""
    from scipy.stats import qmc

    if not (space.limits.is_limited.any() or len(earlier)):
        tuning = "random-cd" if runs > 1 and len(space.dials) > 1 else None
        return space.at(qmc.LatinHypercube(len(space.dials), scramble=False, optimization=tuning, rng=rng).random(runs))
    pool = rng.permutation(space.sample(max(FILLING_POOL, 4 * runs), rng))
    nearest = np.full(len(pool), np.inf)
    for point in earlier:
        nearest = np.minimum(nearest, space.distances(pool, point))
    chosen = []
    for _ in range(runs):
        chosen.append(pool[nearest.argmax()])
        nearest = np.minimum(nearest, space.distances(pool, chosen[-1]))
    return np.array(chosen)


def _ranges(space: Space, design: str, fewest: int) -> int:
    if len(space.dials) < fewest or any(dial.levels for dial in space.dials):
        raise InputError(f"{design} design needs {fewest} factors or more, each with a range. Leave out --kind.")
    if len(space.dials) > math.log2(MOST_RUNS):
        raise InputError(f"{design} design takes at most {int(math.log2(MOST_RUNS))} factors. Leave out --kind.")
    return len(space.dials)


def _laid_over(space: Space, signs: np.ndarray) -> np.ndarray:
    return space.at((signs + 1) / 2)
