"""Which candidates a spec asks for, on a table of a given size."""

from dataclasses import replace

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
LONG_TABLE = 2_000

# The two networks of the flammability paper, with its settings.
DEEP = Net(plain((256, 128, 64), "relu"), Training("adam", 500, learning_rate=0.001, batch_size=32), "deep")
DEEPER = Net(plain((512, 256, 128, 64, 32), "relu"), Training("adam", 50, learning_rate=0.001, batch_size=32), "deeper")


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
    return _settings(name, spec, 0, columns)[0]


def rivals(spec: Spec, rows: int, columns: int) -> list[Learner]:
    """What a sweep tries beside the grid of networks."""
    names = spec.learners or DEFAULT_LEARNERS
    return [learner for name in names for learner in _settings(name, spec, rows, columns)]


def _settings(name: LearnerName, spec: Spec, rows: int, columns: int) -> list[Learner]:
    """The settings worth trying for one kind of learner, the most usual first."""
    long = rows > LONG_TABLE
    match name:
        case "nets":
            epochs = max(20, min(300, 4_000_000 // max(rows, 1)))
            adam = Training("adam", epochs, learning_rate=0.004, batch_size=128, anneal=True)
            return [Net(plain((128, 128, 64), "relu"), adam, "mlp")] if long else []
        case "linear" | "quadratic":
            return [Polynomial(name), Polynomial(name, ridge=True)]
        case "gp":
            wide = [GaussianProcess(one_length=True)] if columns > MOST_LENGTHS // 2 else []
            return [GaussianProcess(), *([] if long else [GaussianProcess(trend=True)]), *wide]
        case "tree":
            return [Forest("tree"), Forest("tree", leaf_rows=5)]
        case "forest":
            return [Forest(column_share=1.0 if columns < 6 else 0.5 if columns < 100 else 0.1)]
        case "xgboost":
            if long:
                return [Boosted(600, 6, 0.07, 0.8, 0.8, 5), Boosted(300, 9, 0.05, 0.7, 0.6, 10)]
            return [Boosted(), Boosted(700, 3, 0.1, 0.8, 0.9, 1), Boosted(400, 8, 0.06, 0.6, 0.9, 5), Boosted(200, 2)]
        case "deep" | "deeper":
            net = DEEP if name == "deep" else DEEPER
            given = {"epochs": spec.epochs, "patience": spec.patience, "starts": spec.starts}
            changes = {setting: value for setting, value in given.items() if value is not None}
            return [replace(net, training=replace(net.training, **changes))]  # type: ignore[arg-type]
