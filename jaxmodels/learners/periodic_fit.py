"""Train a `PeriodicNet`, and write it as steps."""

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
import optax
from jax.typing import ArrayLike
from jaxtyping import Float

from jaxmodels.arrays import SameArray, round_up
from jaxmodels.learners.base import Ending, Examples, Fit
from jaxmodels.learners.periodic import PeriodicNet
from jaxmodels.learners.scaling import input_clip
from jaxmodels.model.steps import Blend, Chain, Dense, Join, Piecewise, taking
from jaxmodels.nets.network import training_product
from jaxmodels.populations.starts import init_population
from jaxmodels.populations.training import train
from jaxmodels.training.gradient import from_optax
from jaxmodels.training.loop import Status

WAVES = 12  # for each input
FEATURES = 6  # that each input's waves are mixed into
FREQUENCY_SPREAD = 0.3  # at the start, in cycles per standard deviation
WIDTHS = (96, 96, 96)
LEARNING_RATE = 0.006
BATCHES_MULTIPLE = 16  # rows are padded to this, so that folds and tables of other lengths share a program
WARM_UP = 0.03  # of the updates
# An embedding is stored as straight lines between this many knots at the data, and as many again in the gaps.
KNOTS = 48


class _Network(nn.Module):
    """Activations are (units, rows), for the reason in `PaddedNetwork`."""

    embedded: tuple[int, ...]  # the inputs with more than two values

    @nn.compact
    def __call__(self, x: Float[jax.Array, "rows inputs"]) -> Float[jax.Array, " rows"]:
        layer = x.T
        if count := len(self.embedded):
            frequencies = self.param("frequencies", nn.initializers.normal(FREQUENCY_SPREAD), (count, WAVES, 1))
            phases = self.param("phases", nn.initializers.uniform(1.0), (count, WAVES, 1))
            mixes = self.param("mixes", nn.initializers.normal(WAVES**-0.5), (count, FEATURES, WAVES))
            waves = _wave(layer[np.array(self.embedded), None] * frequencies + phases)
            layer = jnp.concatenate([layer, jax.vmap(training_product)(mixes, waves).reshape(-1, len(x))])
        for index, width in enumerate((*WIDTHS, 1)):
            spread = len(layer) ** -0.5 if index < len(WIDTHS) else 0.0
            kernel = self.param(f"kernel_{index}", nn.initializers.normal(spread), (width, len(layer)))
            layer = training_product(kernel, layer) + self.param(f"bias_{index}", nn.initializers.zeros, (width, 1))
            if index < len(WIDTHS):
                layer = layer * (0.5 + 0.5 * jnp.tanh(layer / 2))
        return layer[0]


def fit_periodic(net: PeriodicNet, examples: Examples, seed: int) -> Fit:
    x, y = examples.x, examples.y
    network = _Network(tuple(place for place, column in enumerate(x.T) if len(np.unique(column)) > 2))
    batch_size = net.batch_size(len(y))
    rows = np.arange(round_up(len(y), BATCHES_MULTIPLE * batch_size))
    batches = len(rows) // batch_size
    epochs = max(1, net.updates // batches)
    trainer = from_optax(_optimiser, batch_size, updates=float(epochs * batches), weight_decay=net.weight_decay)
    population = init_population(seed, network, x.shape[1], starts=net.starts)
    trained, history = train(
        population,
        x[rows % len(y)],
        y[rows % len(y)],
        trainer,
        epochs,
        loss=optax.huber_loss,
        row_weights=examples.row_weights[rows % len(y)] * (rows < len(y)),
        threads=1,
    )
    sound = np.flatnonzero(history.status[0] != Status.DIVERGED).tolist()
    chains = tuple(_as_chain(network, trained.network(0, start)[1]["params"], x) for start in sound)
    return Fit(
        chain=(Blend(chains, np.full(len(chains), 1 / len(chains))),) if chains else (),
        ending=Ending.FINISHED if chains else Ending.DIVERGED,
        weights=trained.sizes[0],
        networks=net.starts,
        epochs=int(history.epochs.sum()),
    )


def _wave(cycles: SameArray) -> SameArray:
    """Within 2% of cos(2π · cycles), which XLA cannot work out for several numbers at once."""
    xp = cycles.__array_namespace__()
    from_crest = xp.abs(cycles - xp.round(cycles))
    wave: SameArray = 1 + from_crest**2 * (32 * from_crest - 24)
    return wave


def _optimiser(updates: ArrayLike, weight_decay: ArrayLike) -> optax.GradientTransformation:
    def schedule(update: jax.Array) -> jax.Array:
        done = jnp.minimum((update + 1) / updates, 1)
        return LEARNING_RATE * jnp.minimum(done / WARM_UP, 1) * (1 + jnp.cos(jnp.pi * done)) / 2

    return optax.adamw(schedule, b2=0.95, weight_decay=weight_decay)


def _as_chain(network: _Network, trained: dict[str, jax.Array], x: np.ndarray) -> Chain:
    params = {name: np.asarray(values, float) for name, values in trained.items()}
    layers = tuple(
        Dense(params[f"kernel_{index}"], params[f"bias_{index}"][:, 0], "silu" if index < len(WIDTHS) else "linear")
        for index in range(len(WIDTHS) + 1)
    )
    if not network.embedded:
        return layers
    knots = np.array([_knots(x[:, [place]]) for place in network.embedded])
    values = params["mixes"] @ _wave(knots[:, None] * params["frequencies"] + params["phases"])
    lines = Piecewise(np.repeat(knots, FEATURES, axis=0), values.reshape(-1, knots.shape[1]))
    return Join(((), (taking(np.repeat(network.embedded, FEATURES)), lines))), *layers


def _knots(column: Float[np.ndarray, "rows 1"]) -> Float[np.ndarray, " knots"]:
    """An input with few levels has a knot on each, where its embedding is then exact."""
    reach = input_clip(column)
    levels = np.unique(np.quantile(np.unique(column), np.linspace(0, 1, KNOTS), method="nearest"))
    knots = np.concatenate([reach.low, levels, reach.high])
    while len(knots) < 2 * KNOTS:
        widest = np.diff(knots).argmax()
        knots = np.insert(knots, widest + 1, knots[widest : widest + 2].mean())
    return knots
