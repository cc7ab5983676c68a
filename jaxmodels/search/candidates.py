"""Which candidates a spec asks for, on a table of a given size."""

from dataclasses import replace
from typing import Any

from jaxmodels.errors import InputError
from jaxmodels.learners.base import Learner
from jaxmodels.learners.gaussian_process import MOST_LENGTHS, GaussianProcess
from jaxmodels.learners.networks import LM_MOST_WEIGHTS, MOST_INPUTS, Net, Training
from jaxmodels.learners.polynomial import Polynomial
from jaxmodels.learners.trees import Boosted, Forest
from jaxmodels.nets.architecture import Architecture, mff_grid, plain
from jaxmodels.search.spec import LearnerName, Spec

DEFAULT_LEARNERS: tuple[LearnerName, ...] = ("nets", "linear", "quadratic", "gp", "forest", "xgboost")
FIT_LEVELS = {"layers": [1], "upper": [4], "lower": [4], "topology": ["II"], "transfer": ["tanh"]}
MOST_ARCHITECTURES = 20_000
TINY_TABLE, SHORT_TABLE, LONG_TABLE = 60, 200, 2_000  # rows

# The two networks of the flammability paper, with its settings.
DEEP = Net(plain((256, 128, 64), "relu"), Training("adam", 500, learning_rate=0.001, batch_size=32), "deep")
DEEPER = Net(plain((512, 256, 128, 64, 32), "relu"), Training("adam", 50, learning_rate=0.001, batch_size=32), "deeper")
USUAL: dict[str, Learner] = {
    "linear": Polynomial("linear"),
    "quadratic": Polynomial("quadratic"),
    "gp": GaussianProcess(),
    "tree": Forest("tree"),
    "forest": Forest(),
    "xgboost": Boosted(),
}


def training(spec: Spec, starts: int) -> Training:
    """The spec's training settings, with the defaults of its trainer."""
    second_order = spec.trainer == "lm"
    return Training(
        spec.trainer,
        spec.epochs or (60 if second_order else 1000),
        spec.starts or starts,
        (0 if second_order else 100) if spec.patience is None else spec.patience,
        spec.learning_rate,
        spec.momentum,
        spec.batch_size,
    )


def architectures(spec: Spec, columns: int) -> tuple[Architecture, ...]:
    """The grid, cut down to the levels that the spec names. For `fit`, that is one network."""
    if spec.hidden:
        chosen = tuple(plain(spec.hidden, transfer) for transfer in spec.transfer or ("tanh",))
    else:
        levels = {name: getattr(spec, name) for name in ("layers", "upper", "lower", "topology", "transfer")}
        levels = {name: tuple(dict.fromkeys(values)) for name, values in levels.items() if values}
        if len(spec.upper) * len(spec.lower) > MOST_ARCHITECTURES // 12:
            raise InputError(f"A grid may have {MOST_ARCHITECTURES:,} networks. Give fewer --upper and --lower sizes.")
        chosen = mff_grid(**(FIT_LEVELS | levels if spec.single_fit else levels))
    inputs = columns if spec.exhaustive or spec.single_fit else min(columns, MOST_INPUTS)
    largest = max(chosen, key=lambda architecture: architecture.weights(inputs))
    if spec.trainer == "lm" and largest.weights(inputs) > LM_MOST_WEIGHTS:
        raise InputError(
            f"The network {largest} has {largest.weights(inputs):,} weights on {inputs:,} inputs, and the lm trainer's "
            f"limit is {LM_MOST_WEIGHTS:,}. Use --trainer adam, fewer inputs or fewer neurons."
        )
    return chosen


def fitted_alone(spec: Spec, columns: int) -> Learner:
    """The one learner of `fit`."""
    name = spec.learners[0] if spec.learners else "nets"
    if name == "nets":
        return Net(architectures(spec, columns)[0], training(spec, starts=8), frugal=False)
    return USUAL.get(name) or _settings(name, spec, LONG_TABLE, columns)[0]


def rivals(spec: Spec, rows: int, columns: int) -> list[Learner]:
    """What a sweep tries beside the grid of networks."""
    extra: tuple[LearnerName, ...] = ("mlp",) if rows > SHORT_TABLE else ()
    names = spec.learners or (*extra, *DEFAULT_LEARNERS)
    return [learner for name in names for learner in _settings(name, spec, rows, columns)]


def _settings(name: LearnerName, spec: Spec, rows: int, columns: int) -> list[Learner]:
    """The settings that a sweep tries for one kind of learner."""
    long = rows > LONG_TABLE
    match name:
        case "nets":
            return []  # they come from the race
        case "mlp":
            epochs = max(10, min(300, 6_000_000 // rows, 1_000_000_000 // (rows * columns)))
            adam = Training("adam", epochs, learning_rate=0.01, batch_size=128 if long else 64, anneal=True)
            return [Net(plain((128, 128, 64) if long else (64, 64, 64), "relu"), adam, "mlp")]
        case "linear" | "quadratic":
            terms = columns + 1 + (name == "quadratic") * columns * (columns + 1) // 2
            # With few rows to spare, least squares is so wild that even a small share of it spoils a blend.
            return [Polynomial(name, ridge=True), *([Polynomial(name)] if 1.4 * terms < rows <= LONG_TABLE else [])]
        case "gp":
            wide = [GaussianProcess(one_length=True)] if columns > MOST_LENGTHS // 2 else []
            return [GaussianProcess(trend=True), *([] if long else [GaussianProcess()]), *wide]
        case "tree":
            return [Forest("tree"), Forest("tree", leaf_rows=5)]
        case "forest":
            share = 0.7 if columns < 100 else 0.1
            classic = [Forest(column_share=share)] if spec.learners else []
            return [Forest(column_share=share, random_cuts=True), *classic]
        case "xgboost":
            if long:
                return [Boosted(600, 5, 0.07, 0.8, 0.8, 5), Boosted(300, 9, 0.05, 0.7, 0.6, 10)]
            if rows <= TINY_TABLE:
                return [Boosted(150, 3, 0.1, leaf_rows=1)]
            return [Boosted(700, 3, 0.1, 0.8, 0.9, 1), Boosted(400, 8, 0.06, 0.6, 0.9, 5), Boosted(200, 2)]
        case "deep" | "deeper":
            return [_deep(name, spec)]


def _deep(name: str, spec: Spec) -> Net:
    net = DEEP if name == "deep" else DEEPER
    given: dict[str, Any] = {"epochs": spec.epochs, "patience": spec.patience, "starts": spec.starts}
    return replace(net, training=replace(net.training, **{key: v for key, v in given.items() if v is not None}))
