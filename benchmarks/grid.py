"""The whole grid: 972 architectures × 8 starts × 1,000 momentum epochs on 81 training rows × 5 inputs.

jaxmodels is timed as a whole command with an empty compilation cache, in turn with its first release; each figure is
the median of five. The peers would take from minutes to half an hour, so they train a seeded sample of the grid
and are scaled up; their imports are not counted.
"""

import random
import time
import warnings

import flax.linen as nn
import jax
import jax.numpy as jnp
import joblib
import optax
import pandas as pd

import jaxmodels as jm
from benchmarks.common import first_release, friedman, public_data, standardised, time_sweep

STARTS, EPOCHS, TRAINING_ROWS = 8, 1000, 81
OPTIONS = f"--exhaustive --trainer momentum --split 50/30/20 --epochs {EPOCHS} --patience 0"
REPEATS = 5
GRID = jm.mff_grid()


class Modular(nn.Module):
    """One architecture, written the usual way."""

    architecture: jm.Architecture

    @nn.compact
    def __call__(self, x):
        transfer = {"tanh": nn.tanh, "sigmoid": nn.sigmoid, "bias": lambda z: z}[self.architecture.transfer]
        seen = [x] if self.architecture.skip else []
        for branch in self.architecture.branches:
            layers = [x]
            for units in branch:
                layers.append(transfer(nn.Dense(units)(layers[-1])))
            seen += layers[1:] if self.architecture.skip else layers[-1:]
        return nn.Dense(1)(jnp.concatenate(seen, axis=-1))[:, 0]


def table() -> pd.DataFrame:
    airfoil = public_data("tables/airfoil.csv")
    return pd.read_csv(airfoil).sample(161, random_state=0) if airfoil else friedman(161, 5)


def scikit_learn_seconds(x, y, sample: int = 96) -> float:
    """It has no branches, so it trains the plain network with the same layer widths, in a process per core."""

    def fit(architecture):
        from sklearn.neural_network import MLPRegressor

        warnings.simplefilter("ignore")
        activation = {"tanh": "tanh", "sigmoid": "logistic", "bias": "identity"}[architecture.transfer]
        settings = {"solver": "sgd", "momentum": 0.7, "nesterovs_momentum": False, "learning_rate_init": 0.03}
        unstopped = {"max_iter": EPOCHS, "n_iter_no_change": EPOCHS, "shuffle": False, "batch_size": len(y)}
        shape = {"hidden_layer_sizes": architecture.widths, "activation": activation}
        MLPRegressor(alpha=0, **shape, **settings, **unstopped).fit(x, y)

    with joblib.Parallel(-1) as parallel:
        parallel(joblib.delayed(fit)(architecture) for architecture in GRID[: 4 * joblib.cpu_count()])
        began = time.perf_counter()
        parallel(joblib.delayed(fit)(architecture) for architecture in random.Random(0).sample(GRID, sample))
    return (time.perf_counter() - began) * len(GRID) * STARTS / sample


def flax_seconds(x, y, sample: int = 18) -> tuple[float, float]:
    """Compiling and training, with one program per architecture, vmapped over the starts."""
    optimiser, compiling, training = optax.sgd(0.03, 0.7), 0.0, 0.0
    for architecture in random.Random(0).sample(GRID, sample):

        def train(key, x, y, model=Modular(architecture)):  # noqa: B008
            def step(carry, _):
                params, state = carry
                gradient = jax.grad(lambda p: jnp.mean((model.apply(p, x) - y) ** 2))(params)
                updates, state = optimiser.update(gradient, state)
                return (optax.apply_updates(params, updates), state), None

            params = model.init(key, x)
            return jax.lax.scan(step, (params, optimiser.init(params)), length=EPOCHS)[0][0]

        keys, began = jax.random.split(jax.random.key(0), STARTS), time.perf_counter()
        program = jax.jit(jax.vmap(train, (0, None, None))).lower(keys, x, y).compile()
        compiled = time.perf_counter()
        jax.block_until_ready(program(keys, x, y))
        compiling, training = compiling + compiled - began, training + time.perf_counter() - compiled
    return compiling * len(GRID) / sample, training * len(GRID) / sample


def main() -> None:
    options = f"{OPTIONS} --starts {STARTS}"
    with first_release() as released:
        pairs = [[time_sweep(table(), options, True, each) for each in ({}, released)] for _ in range(REPEATS)]
    ours, first = (sorted(runs, key=lambda run: run.seconds)[REPEATS // 2] for runs in zip(*pairs, strict=True))
    assert ours.summary["network_epochs"] == len(GRID) * STARTS * EPOCHS
    training = ours.summary["train_seconds"]
    print(f"jaxmodels     {ours.seconds:7.1f} s, of which training {training:.1f} s; {ours.peak_gb:.2f} GB")
    each = ", ".join(f"{then.seconds / now.seconds:.2f}" for now, then in pairs)
    print(f"first release {first.seconds:7.1f} s: {first.seconds / ours.seconds:.2f}× (each pair: {each})")
    x, y = standardised(table()[:TRAINING_ROWS])
    seconds = scikit_learn_seconds(x, y)
    print(f"scikit-learn  {seconds:7.1f} s: {seconds / ours.seconds:.1f}×")
    compiling, alone = flax_seconds(x, y)
    ratios = f"{(compiling + alone) / ours.seconds:.1f}×; training alone {alone:.1f} s: {alone / training:.1f}×"
    print(f"Flax          {compiling + alone:7.1f} s: {ratios}")
