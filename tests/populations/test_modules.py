"""Users' own Flax modules, against loops written by hand."""

import sys

import flax
import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
import optax
import pytest

import jaxmodels as jm

X = (3 + np.random.default_rng(0).normal(size=(50, 3))).astype(np.float32)
Y = np.sin(X[:, 0])


class Mlp(nn.Module):
    widths: tuple = (8,)

    @nn.compact
    def __call__(self, x):
        for width in self.widths:
            x = nn.tanh(nn.Dense(width)(x))
        return nn.Dense(1)(x)


class Normed(nn.Module):
    @nn.compact
    def __call__(self, x, train):
        return nn.Dense(1)(nn.tanh(nn.Dense(4)(nn.BatchNorm(use_running_average=not train, momentum=0.5)(x))))


def dropped(x, deterministic):
    """One weight times inputs of which half are dropped: under dropout, its best value for y = x is 1/2."""
    return nn.Dense(1, use_bias=False)(nn.Dropout(0.5, deterministic=deterministic)(x))


class OffByDefault(nn.Module):
    @nn.compact
    def __call__(self, x, train=False):
        return dropped(x, not train)


class ByArgument(nn.Module):
    @nn.compact
    def __call__(self, x, *, deterministic):
        return dropped(x, deterministic)


class ByField(nn.Module):
    deterministic: bool = True

    @nn.compact
    def __call__(self, x):
        return dropped(x, self.deterministic)


class AlwaysOn(nn.Module):
    @nn.compact
    def __call__(self, x):
        return dropped(x, False)


@pytest.fixture
def nnx():
    return pytest.importorskip("flax.nnx", exc_type=(ImportError, AttributeError))


def slope_under_dropout(model, batch_size=None):
    ones = np.ones((400, 1))
    trained, _ = jm.train(jm.init_population(0, model, 1, starts=2), ones, ones, jm.momentum(0.01, 0, batch_size), 300)
    return jm.predict(trained, ones[:5])[0]


@pytest.mark.parametrize(("module", "batch_size"), [(OffByDefault(), None), (ByArgument(), 200), (ByField(), None)])
def test_dropout_is_on_in_training_and_off_afterwards(module, batch_size):
    slopes = slope_under_dropout(module, batch_size)
    np.testing.assert_allclose(slopes, 0.5, atol=0.01)
    assert np.ptp(slopes, axis=1).max() == 0


def test_batch_statistics_are_kept_as_a_plain_loop_keeps_them():
    population = jm.init_population(0, Normed(), inputs=3, starts=2)
    trained, _ = jm.train(population, X, Y, jm.adam(), epochs=5)
    module, variables = population.network(0, 1)

    def loss(params, statistics):
        everything = {"params": params, "batch_stats": statistics}
        predicted, new = module.apply(everything, X, train=True, mutable="batch_stats")
        return jnp.mean((predicted[:, 0] - Y) ** 2), new["batch_stats"]

    params, statistics, optimiser = variables["params"], variables["batch_stats"], optax.adam(0.01)
    state, slope = optimiser.init(params), jax.jit(jax.grad(loss, has_aux=True))
    for _ in range(5):
        gradient, statistics = slope(params, statistics)
        updates, state = optimiser.update(gradient, state)
        params = optax.apply_updates(params, updates)
    expected = module.apply({"params": params, "batch_stats": statistics}, X, train=False)
    np.testing.assert_allclose(jm.predict(trained, X)[0, 1], expected, atol=1e-4)
    assert trained.sizes == (6 + 16 + 5,)


def test_rows_that_are_held_out_do_not_shape_the_statistics():
    x = np.where(np.arange(50)[:, None] % 2, X, 100)
    trained, _ = jm.train(jm.init_population(0, Normed(), inputs=3), x, Y, jm.adam(), epochs=30, folds=2)
    statistics = trained.network(0, 0, 0)[1]["batch_stats"]["BatchNorm_0"]
    np.testing.assert_allclose(statistics["mean"], X[1::2].mean(axis=0), rtol=1e-4)


def test_nnx_modules_with_dropout_and_statistics(nnx):
    class Net(nnx.Module):
        def __init__(self, rngs):
            self.norm, self.drop = nnx.BatchNorm(3, momentum=0.5, rngs=rngs), nnx.Dropout(0.05, rngs=rngs)
            self.hidden, self.out = nnx.Linear(3, 16, rngs=rngs), nnx.Linear(16, 1, rngs=rngs)

        def __call__(self, x):
            return self.out(self.drop(nnx.tanh(self.hidden(self.norm(x)))))

    trained, _ = jm.train(jm.init_population(0, Net, inputs=3, starts=2), X, Y, jm.adam(), epochs=400)
    assert jm.score(trained, X, Y).r2.min() > 0.9
    assert not np.allclose(*trained.weights[0])
    module = nnx.merge(*trained.network(0, 1))
    np.testing.assert_allclose(module(X), jm.predict(trained, X)[0, 1], atol=1e-5)
    np.testing.assert_allclose(module.norm.mean[...], X.mean(axis=0), rtol=1e-4)

    np.testing.assert_allclose(jm.predict(jm.init_population(0, module, inputs=3), X)[0, 0], module(X), atol=1e-5)
    with pytest.raises(jm.InputError, match="lambda rngs: Net"):
        jm.init_population(0, module, inputs=3, starts=2)

    def build(rngs):
        return nnx.Sequential(nnx.Dropout(0.5, rngs=rngs), nnx.Linear(1, 1, use_bias=False, rngs=rngs))

    np.testing.assert_allclose(slope_under_dropout(build), 0.5, atol=0.01)


def test_a_flax_without_nnx_says_what_to_do(monkeypatch):
    monkeypatch.delattr(flax, "nnx", raising=False)
    monkeypatch.setitem(sys.modules, "flax.nnx", None)
    with pytest.raises(jm.InputError, match=r"write the model with flax\.linen"):
        jm.init_population(0, lambda rngs: None, inputs=3)


@pytest.mark.parametrize("key", [3, np.int64(3), jax.random.key(3)])
def test_a_module_changes_no_other_networks_start(key):
    architecture = jm.mff(1, 2, 2)
    mixed = jm.init_population(key, [Mlp([30, 30]), architecture, Mlp()], inputs=3, starts=3)
    for place, model in [(1, architecture), (2, Mlp())]:
        alone = jm.init_population(key, model, inputs=3, starts=2)
        np.testing.assert_array_equal(mixed.weights[place, :2, : alone.sizes[0]], alone.weights[0])


def test_modules_are_labelled_by_their_fields_and_are_given_again_to_be_loaded(tmp_path):
    population = jm.init_population(0, [Mlp([4, 2]), Normed(), jm.plain((3,))], inputs=3)
    assert population.to_frame()["model"].tolist() == ["Mlp(widths=(4, 2))", "Normed()", "3 tanh"]
    population.save(tmp_path / "p.npz")
    with pytest.raises(jm.InputError, match=r"holds Mlp\(widths=\(4, 2\)\)"):
        jm.load_population(tmp_path / "p.npz", [Normed(), Mlp()])
    loaded = jm.load_population(tmp_path / "p.npz", [Normed(), Mlp((4, 2))])
    np.testing.assert_array_equal(jm.predict(loaded, X), jm.predict(population, X))


def test_modules_that_cannot_be_trained_are_named():
    for model, outputs, message in [(AlwaysOn(), 1, "argument `train`"), (Mlp, 1, "not its class"), (Mlp(), 2, "give")]:
        with pytest.raises(jm.InputError, match=message):
            jm.init_population(0, model, inputs=3, outputs=outputs)
    with pytest.raises(jm.InputError, match="Levenberg-Marquardt cannot"):
        jm.train(jm.init_population(0, OffByDefault(), inputs=3), X, Y, jm.levenberg_marquardt(), epochs=1)


SQUASH = WIDTH = None


def test_a_module_that_reads_globals_is_not_served_stale(monkeypatch):
    class Reader(nn.Module):
        @nn.compact
        def __call__(self, x):
            return nn.Dense(1)(SQUASH(nn.Dense(WIDTH)(x)))

    for squash, width in [(nn.tanh, 4), (nn.relu, 4), (nn.relu, 6)]:
        monkeypatch.setitem(globals(), "SQUASH", squash)
        monkeypatch.setitem(globals(), "WIDTH", width)
        population = jm.init_population(0, Reader(), inputs=3)
        module, variables = population.network(0, 0)
        np.testing.assert_allclose(jm.predict(population, X)[0, 0], module.apply(variables, X), atol=1e-5)
    monkeypatch.setitem(globals(), "WIDTH", 4)
    with pytest.raises(jm.InputError, match="changed its shape"):
        jm.predict(population, X)


def test_modules_that_are_described_alike_are_told_apart():
    models = [nn.Sequential([nn.Dense(2), squash, nn.Dense(1)]) for squash in (nn.tanh, nn.relu)]
    assert jm.init_population(0, models, inputs=3).to_frame()["model"].tolist() == [
        "Sequential() #1",
        "Sequential() #2",
    ]
    with pytest.raises(jm.InputError, match="argument `train`"):
        jm.init_population(0, nn.Sequential([nn.Dropout(0.5), nn.Dense(1)]), inputs=3)
