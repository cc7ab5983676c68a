"""A padded network is its unpadded self, which is written out here from the definition."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import jaxmodels as jm
from jaxmodels.learners.network_fits import as_chains
from jaxmodels.model.steps import evaluate
from jaxmodels.nets import network
from jaxmodels.nets.wiring import shared_frame, wire

TRANSFERS = {"tanh": jnp.tanh, "sigmoid": jax.nn.sigmoid, "bias": lambda z: z, "relu": jax.nn.relu}
SAMPLE = [*jm.mff_grid()[::139], jm.mff(2, 10, 10, "II"), jm.plain((4, 3, 2), "relu")]
SAMPLE += [
    jm.mff(1, 3, 9, "II", "bias"),
    jm.mff(2, 5, 2, "II", "bias"),
    jm.plain((4, 4), "sigmoid", sigmoid_output=True),
]


def by_hand(architecture, weights, x, outputs):
    """Weights run unit by unit, layer by layer, upper branch first; each unit's bias leads."""

    def layer(source, units):
        nonlocal weights
        block, weights = jnp.split(weights, [units * (source.shape[1] + 1)])
        block = block.reshape(units, -1)
        return source @ block[:, 1:].T + block[:, 0]

    latest, seen = [x] * len(architecture.branches), [x]
    for sizes in zip(*architecture.branches, strict=True):
        latest = [TRANSFERS[architecture.transfer](layer(h, n)) for h, n in zip(latest, sizes, strict=True)]
        seen += latest
    result = layer(jnp.hstack(seen if architecture.skip else latest), outputs)
    assert weights.size == 0
    return jax.nn.sigmoid(result) if architecture.sigmoid_output else result


def test_the_grid_has_972_networks_of_which_248_are_distinct_and_nonlinear():
    grid = jm.mff_grid()
    assert len(set(grid)) == 972
    assert len({each.simplest_equivalent() for each in grid if each.transfer != "bias"}) == 248


def test_weight_counts():
    assert jm.mff(2, 7, 7, "I").weights(3) == 183
    assert jm.mff(2, 7, 7, "II").weights(3) == 200
    for each in jm.mff_grid():
        (u, *deeper), (low, *_) = each.branches
        expected = 7 * (u + low) + 1 + bool(deeper) * (u * (u + 1) + low * (low + 1))
        assert each.weights(5) == expected + each.skip * (5 + bool(deeper) * (u + low))


@pytest.mark.slow
@pytest.mark.parametrize("architecture", SAMPLE, ids=str)
@pytest.mark.parametrize(("second_order", "outputs"), [(False, 1), (True, 2)])
def test_padding_changes_neither_output_nor_gradient(architecture, second_order, outputs):
    rng = np.random.default_rng(0)
    x, weights = rng.normal(size=(6, 3)), 0.4 * rng.normal(size=architecture.weights(3, outputs))
    frame = shared_frame(architecture, 3, outputs, 6, second_order)
    wiring, padded = wire(architecture, 3, frame), np.pad(weights, (0, frame.slots - len(weights)))

    sources = network.as_sources(frame, jnp.array(x.T))

    @jax.jit
    def both(weights, padded):
        def forward(flat):
            return network.outputs(frame, network.unpack(wiring, flat), wiring, sources)

        linearised = network.linearise(frame, network.unpack(wiring, padded), wiring, sources, jnp.ones(6))
        plain = (
            by_hand(architecture, weights, x, outputs).T,
            jax.jacrev(lambda w: by_hand(architecture, w, x, outputs).T)(weights),
        )
        return plain, (forward(padded), jax.jacrev(forward)(padded)), linearised[1](slice(None))

    (expected, expected_slopes), (found, slopes), jacobian = both(weights, padded)
    expected_slopes = np.pad(expected_slopes, [(0, 0), (0, 0), (0, frame.slots - len(weights))])
    np.testing.assert_allclose(found, expected, atol=1e-5)
    np.testing.assert_allclose(slopes, expected_slopes, atol=1e-5)
    np.testing.assert_allclose(jacobian.T, expected_slopes.reshape(-1, frame.slots), atol=1e-5)
    if outputs == 1:
        np.testing.assert_allclose(evaluate(as_chains(architecture, 3, weights[None])[0], x), expected[0], atol=1e-5)


@settings(derandomize=True, max_examples=200, deadline=None)
@given(
    st.integers(1, 3).flatmap(lambda depth: st.lists(st.tuples(*[st.integers(1, 12)] * depth), min_size=1, max_size=3)),
    st.booleans(),
    st.tuples(st.integers(1, 30), st.integers(1, 3), st.integers(1, 999), st.booleans()),
)
def test_any_architecture_fits_its_frame_with_each_weight_in_a_place_of_its_own(branches, skip, sizes):
    architecture, (inputs, outputs, *_) = jm.Architecture(tuple(branches), skip=skip), sizes
    frame, count = shared_frame(architecture, *sizes), architecture.weights(inputs, outputs)
    source, sink, *_ = wire(architecture, inputs, frame)
    assert len(set(zip(source[:count], sink[:count], strict=True))) == count
    assert (sink < frame.sinks[-1].stop).tolist() == [True] * count + [False] * (frame.slots - count)
    assert source.max() < frame.sources[-1].stop
