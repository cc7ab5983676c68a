"""A user's own Flax module, 5-32-32-1, from 256 starts under Adam, against loops written by hand.

Each is the fastest of three calls after one that compiles. Of the loops, the fastest is the peer.
"""

import time

import flax.linen as nn
import jax
import jax.numpy as jnp
import optax

import jaxmodels as jm
from benchmarks.common import friedman, standardised

STARTS, RATE = 256, 0.01
CASES = ((81, 500, None), (500, 100, None), (500, 50, 50))  # rows, epochs, batch size


class Mlp(nn.Module):
    @nn.compact
    def __call__(self, x):
        for _ in range(2):
            x = nn.tanh(nn.Dense(32)(x))
        return nn.Dense(1)(x)


def by_hand(x, y, epochs, batch_size):
    """jit(vmap(scan)), the same with the two the other way round, and in chunks that fit the processor's cache."""
    optimiser = optax.adam(RATE)

    def update(carry, batch):
        params, state = carry
        loss, slope = jax.value_and_grad(lambda p: jnp.mean((Mlp().apply(p, batch[0])[:, 0] - batch[1]) ** 2))(params)
        updates, state = optimiser.update(slope, state)
        return (optax.apply_updates(params, updates), state), loss

    def epoch(carry, key):
        if not batch_size:
            return update(carry, (x, y))
        order = jax.random.permutation(key, len(x)).reshape(-1, batch_size)
        return jax.lax.scan(update, carry, (x[order], y[order]))

    def train(start):
        params, key = start
        return jax.lax.scan(epoch, (params, optimiser.init(params)), jax.random.split(key, epochs))[0][0]

    def scan_of_vmap(starts):
        params, _ = starts
        carry = params, jax.vmap(optimiser.init)(params)
        return jax.lax.scan(jax.vmap(epoch, (0, None)), carry, jax.random.split(jax.random.key(0), epochs))[0][0]

    return {
        "vmap of scan": jax.vmap(train),
        "scan of vmap": scan_of_vmap,
        "chunks of 8": lambda starts: jax.lax.map(train, starts, batch_size=8),
    }


def seconds(call, *arguments) -> float:
    times = []
    for _ in range(4):
        began = time.perf_counter()
        jax.block_until_ready(call(*arguments))
        times.append(time.perf_counter() - began)
    return min(times[1:])


def main() -> None:
    population = jm.init_population(0, Mlp(), inputs=5, starts=STARTS)
    keys = jax.random.split(jax.random.key(0), STARTS)
    starts = jax.vmap(Mlp().init, (0, None))(keys, jnp.zeros((1, 5))), keys
    for rows, epochs, batch_size in CASES:
        x, y = map(jnp.asarray, standardised(friedman(rows, 5)))
        ours = seconds(jm.train, population, x, y, jm.adam(RATE, batch_size), epochs)
        loops = {name: seconds(jax.jit(loop), starts) for name, loop in by_hand(x, y, epochs, batch_size).items()}
        best = min(loops, key=loops.__getitem__)
        print(
            f"{rows} rows, {epochs} epochs, batches of {batch_size or rows}: jaxmodels {ours:.2f} s, "
            f"{best} {loops[best]:.2f} s: {loops[best] / ours:.2f}×; vmap of scan {loops['vmap of scan'] / ours:.2f}×"
        )
