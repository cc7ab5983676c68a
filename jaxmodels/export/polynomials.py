"""A model that is a polynomial, multiplied out in its inputs' own units."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import product

from jaxmodels.export.program import Instruction
from jaxmodels.model.steps import Clip, Dense, Exp, Products, Scale

Monomial = tuple[str, ...]  # its factors, in order
Polynomial = Mapping[Monomial, float]
ONE: Polynomial = {(): 1.0}


def multiplied_out(instructions: Sequence[Instruction], inputs: Mapping[int, str]) -> str | None:
    """What the last instruction gives where nothing is clipped, if that is a polynomial or the exponential of one."""
    slots: dict[int, Polynomial] = {slot: {(name,): 1.0} for slot, name in inputs.items()}
    wrapping = "{}"
    for each in instructions:
        read = [slots[slot] for slot in each.reads]
        match step := each.step:
            case Clip():
                made = read
            case _ if wrapping != "{}":
                return None
            case Exp():
                made, wrapping = read, "exp({})"
            case Scale():
                made = list(map(_scaled, read, step.knee, step.centre, step.spread))
            case Products():
                made = [_times(read[left], read[right]) for left, right in zip(step.left, step.right, strict=True)]
            case Dense(transfer="linear"):
                made = [_sum([*read, ONE], [*row, bias]) for row, bias in zip(step.weights, step.bias, strict=True)]
            case _:
                return None
        slots |= zip(each.writes, made, strict=True)
    return wrapping.format(_written(made[0]))


def _scaled(value: Polynomial, knee: float, centre: float, spread: float) -> Polynomial:
    if knee > 0:
        value = {(f"asinh({_written(value)}/{knee:.10g})",): 1.0}
    return _sum([value, ONE], [1 / spread, -centre / spread])


def _sum(parts: Iterable[Polynomial], weights: Iterable[float]) -> Polynomial:
    total: dict[Monomial, float] = defaultdict(float)
    for part, weight in zip(parts, weights, strict=True):
        for monomial, coefficient in part.items() if weight else ():
            total[monomial] += weight * coefficient
    return total


def _times(left: Polynomial, right: Polynomial) -> Polynomial:
    pairs = list(product(left, right))
    return _sum(({tuple(sorted(a + b)): 1.0} for a, b in pairs), (left[a] * right[b] for a, b in pairs))


def _written(polynomial: Polynomial) -> str:
    terms = []
    for monomial in sorted(polynomial, key=len):
        powers = [name if power == 1 else f"{name}^{power}" for name, power in Counter(monomial).items()]
        terms.append("*".join([f"{polynomial[monomial]:.10g}", *powers]).removeprefix("1*"))
    return " + ".join(terms).replace("+ -", "- ")
