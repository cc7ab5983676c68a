import jax
import jax.numpy as jnp
import numpy as np
import optax
import pytest

import jaxmodels as jm

RNG = np.random.default_rng(0)
X, UNSEEN_X = RNG.normal(size=(2, 60, 3)).astype(np.float32)
SMALL = [jm.mff(1, 3, 2, "II"), jm.mff(1, 4, 4, "I", "sigmoid")]


def truth(x):
    return np.sin(x[:, 0]) + 0.5 * x[:, 1]


Y = truth(X)


@pytest.mark.parametrize(
    ("trainer", "optimiser"),
    [
        (jm.gradient_descent(0.05), optax.sgd(0.05)),
        (jm.momentum(0.05), optax.sgd(0.05, 0.7)),
        (jm.adam(0.005), optax.adam(0.005)),
    ],
)
@pytest.mark.parametrize("architecture", [SMALL[1], jm.mff(2, 3, 5, "II", "bias")], ids=str)
def test_a_padded_population_trains_as_a_plain_loop_does(architecture, trainer, optimiser):
    population = jm.init_population(0, [SMALL[0], architecture], inputs=3, starts=2)
    trained, _ = jm.train(population, X, Y, trainer, epochs=5)
    module, params = population.network(1, 1)
    state, slope = optimiser.init(params), jax.jit(jax.grad(lambda p: jnp.mean((module.apply(p, X)[:, 0] - Y) ** 2)))
    for _ in range(5):
        updates, state = optimiser.update(slope(params), state)
        params = optax.apply_updates(params, updates)
    np.testing.assert_allclose(trained.network(1, 1)[1]["params"]["weights"], params["params"]["weights"], atol=1e-5)


@pytest.mark.parametrize("key", [3, jax.random.key(3)])
def test_a_start_depends_on_neither_its_neighbours_nor_their_number(key):
    many = jm.init_population(key, [jm.mff(2, 9, 9), *SMALL], inputs=3, starts=4)
    alone = jm.init_population(key, SMALL[1], inputs=3, starts=2)
    np.testing.assert_array_equal(many.weights[2, :2, : alone.sizes[0]], alone.weights[0])
    assert not np.allclose(alone.weights[0, 0], alone.weights[0, 1])


def test_a_diverged_network_is_marked_and_spoils_no_other():
    population = jm.init_population(0, SMALL, inputs=3, starts=2)
    healthy, _ = jm.train(population, X, Y, jm.momentum(), epochs=5)
    population.weights[0, 0] = 1e30
    trained, history = jm.train(population, X, Y, jm.momentum(), epochs=5)
    assert history.status.tolist() == [[jm.Status.DIVERGED, jm.Status.FINISHED], [jm.Status.FINISHED] * 2]
    np.testing.assert_array_equal(trained.weights[1], healthy.weights[1])


def test_early_stopping_keeps_the_best_weights():
    population = jm.init_population(0, SMALL, inputs=3, starts=2)
    noise = np.random.default_rng(1).normal(size=(2, 60))
    watched = (UNSEEN_X, noise[1])
    stopped, history = jm.train(population, X, noise[0], jm.adam(), epochs=999, validation=watched, patience=10)
    assert (history.status == jm.Status.STOPPED_EARLY).all()
    assert history.epochs.max() < 999
    best_epoch = int(history.epochs[0, 0]) - 11
    again, _ = jm.train(population, X, noise[0], jm.adam(), epochs=best_epoch)
    np.testing.assert_allclose(stopped.weights[0, 0], again.weights[0, 0], atol=1e-5)


def test_regularised_lm_generalises_with_more_weights_than_rows_and_with_two_outputs():
    noisy = np.stack([Y, X[:, 2] ** 2], axis=1) + 0.05 * np.random.default_rng(2).normal(size=(60, 2))
    population = jm.init_population(0, jm.mff(2, 8, 8, "II"), inputs=3, outputs=2, starts=3)
    trained, history = jm.train(population, X, noisy, jm.levenberg_marquardt(), epochs=60)
    scores = jm.score(trained, UNSEEN_X, np.stack([truth(UNSEEN_X), UNSEEN_X[:, 2] ** 2], axis=1))
    assert population.sizes[0] > 120
    assert (history.effective_weights < 60).all()
    assert np.median(scores.r2) > 0.9
    np.testing.assert_allclose(scores.aic, 60 * np.log(scores.mse) + 2 * population.sizes[0], rtol=1e-5)


def test_lm_stops_when_it_has_converged_and_ignores_rows_of_weight_zero():
    population = jm.init_population(0, jm.mff(1, 2, 2, "I", "bias"), inputs=3)
    used = np.arange(60) < 40
    trainer = jm.levenberg_marquardt(regularise=False)
    trained, history = jm.train(population, X, np.where(used, Y, 99), trainer, epochs=200, row_weights=used)
    assert history.status == jm.Status.CONVERGED
    assert history.epochs < 40
    design = np.c_[X, np.ones(60)]
    line = design @ np.linalg.lstsq(design[used], Y[used])[0]
    np.testing.assert_allclose(jm.predict(trained, X)[0, 0, :, 0], line, atol=1e-3)


def test_the_whole_grid_takes_six_programs_and_similar_tables_share_them(compilations):
    population = jm.init_population(0, jm.mff_grid(), inputs=3)
    _, history = jm.train(population, X[:50], Y[:50], jm.momentum(0.01), epochs=3)
    assert len(compilations) <= len(history.bookmark.checkpoints) == 6
    compilations.clear()
    jm.train(population, X, Y, jm.momentum(0.02), epochs=4)
    assert not compilations


def test_arrays_of_the_wrong_shape_are_named():
    population = jm.init_population(0, SMALL, inputs=3)
    with pytest.raises(jm.InputError, match=r"x must have the shape \(rows, 3\)"):
        jm.train(population, X.T, Y, jm.adam(), epochs=1)
    with pytest.raises(jm.InputError, match="finite"):
        jm.train(population, X, Y * np.nan, jm.adam(), epochs=1)
