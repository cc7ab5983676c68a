"""Losses, keys, axes of settings and folds, resuming, and what can be done with the results."""

import jax
import jax.numpy as jnp
import numpy as np
import optax
import pytest
from scipy.optimize import least_squares

import jaxmodels as jm

pytestmark = pytest.mark.slow

RNG = np.random.default_rng(0)
X, UNSEEN_X = RNG.normal(size=(2, 60, 3)).astype(np.float32)
Y, UNSEEN_Y = (np.sin(x[:, 0]) + 0.5 * x[:, 1] for x in (X, UNSEEN_X))
MODELS = [jm.mff(1, 3, 2, "II"), jm.mff(1, 4, 4, "I", "sigmoid")]
POPULATION = jm.init_population(0, MODELS, inputs=3, starts=2)
LINE = jm.init_population(0, jm.mff(1, 2, 2, "I", "bias"), inputs=3)


def test_a_loss_of_ones_own_is_the_one_that_is_minimised():
    def pinball(predicted, y):
        return jnp.maximum(0.9 * (y - predicted), 0.1 * (predicted - y))

    noisy = X[:, 0] + np.random.default_rng(1).normal(size=60)
    trained, history = jm.train(LINE, X, noisy, jm.adam(), epochs=1000, loss=pinball)
    predicted = jm.predict(trained, X)[0, 0, :, 0]
    assert 0.85 <= np.mean(noisy <= predicted) <= 0.95
    assert history.loss.min() == pytest.approx(float(pinball(predicted, noisy).mean()), rel=0.01)


def test_a_loss_may_read_two_outputs_against_one_target_and_be_negative():
    def gaussian(predicted, y):
        return predicted[:, 1] + (y[:, 0] - predicted[:, 0]) ** 2 / 2 * jnp.exp(-2 * predicted[:, 1])

    noisy = X[:, 0] + 0.1 * np.random.default_rng(1).normal(size=60)
    population = jm.init_population(0, LINE.models, inputs=3, outputs=2)
    trained, history = jm.train(population, X, noisy, jm.adam(), epochs=1500, loss=gaussian)
    assert history.status == jm.Status.FINISHED
    assert np.exp(jm.predict(trained, X)[..., 1].mean()) == pytest.approx(0.1, rel=0.3)


def test_levenberg_marquardt_reaches_the_robust_fit():
    spoilt = X @ [1, -2, 0.5] + 0.3 * np.random.default_rng(1).normal(size=60) + 30 * (np.arange(60) < 5)
    design = np.c_[X, np.ones(60)]
    expected = least_squares(lambda b: design @ b - spoilt, np.zeros(4), loss="huber")
    trainer = jm.levenberg_marquardt(regularise=False)
    trained, history = jm.train(LINE, X, spoilt, trainer, epochs=200, loss=optax.huber_loss)
    np.testing.assert_allclose(jm.predict(trained, X)[0, 0, :, 0], design @ expected.x, atol=0.01)
    assert history.loss[0, 0, -1] == pytest.approx(expected.cost / 60, rel=1e-4)


def test_batches_follow_the_key_and_the_start_but_not_the_neighbours():
    def weights(population, **options):
        return jm.train(population, X, Y, jm.adam(batch_size=16), epochs=3, **options)[0].weights

    np.testing.assert_array_equal(weights(POPULATION, key=1), weights(POPULATION, key=1))
    assert not np.allclose(weights(POPULATION, key=1), weights(POPULATION, key=2), atol=1e-4)
    assert not np.allclose(weights(POPULATION, key=jax.random.key(1)), weights(POPULATION, key=jax.random.key(2)))
    np.testing.assert_allclose(weights(POPULATION[1, 1])[0, 0], weights(POPULATION)[1, 1], atol=1e-6)
    twins = weights(POPULATION.replace(weights=POPULATION.weights[:, [0, 0]]))
    assert not np.allclose(twins[:, 0], twins[:, 1], atol=1e-4)


@pytest.mark.parametrize(("batch_size", "used", "updates"), [(16, 60, 3), (20, 60, 3), (62, 60, 1), (30, 10, 2)])
def test_an_epoch_is_whole_batches_of_real_rows(batch_size, used, updates):
    """Only the output's bias has a slope, and it is the same for every real row."""
    idle = POPULATION.replace(weights=0 * POPULATION.weights)[0, 0]
    is_used = np.arange(60) < used
    trainer = jm.gradient_descent(0.05, batch_size)
    trained, _ = jm.train(idle, 0 * X, np.where(is_used, 1, 99), trainer, epochs=1, row_weights=is_used)
    assert jm.predict(trained, 0 * X[:1]).item() == pytest.approx(1 - 0.9**updates)


@pytest.mark.parametrize(
    ("trainer", "options"),
    [
        (jm.adam(), {}),
        (jm.adam([0.01, 0.1], batch_size=16), {"folds": 2, "key": 5}),
        (jm.levenberg_marquardt(), {}),
        (optax.adam(optax.cosine_decay_schedule(0.1, 600)), {"validation": (UNSEEN_X, -UNSEEN_Y), "patience": 400}),
    ],
)
def test_resuming_is_the_same_as_not_pausing(trainer, options):
    at_once, whole = jm.train(POPULATION, X, Y, trainer, epochs=600, **options)
    halfway, first = jm.train(POPULATION, X, Y, trainer, epochs=301, **options)
    resumed, history = jm.train(halfway, X, Y, trainer, epochs=299, resume=first, **options)
    np.testing.assert_allclose(resumed.weights, at_once.weights, atol=1e-5)
    np.testing.assert_array_equal(history.epochs, whole.epochs)
    np.testing.assert_array_equal(history.status, whole.status)
    np.testing.assert_allclose(history.loss[..., -1], whole.loss[..., -1], rtol=1e-4)
    assert history.epoch[[0, -1]].tolist() == [2, 600]
    assert history.loss.shape[-1] == len(history.epoch)


def test_resuming_inside_jit_gives_what_it_gives_outside():
    def twice(population):
        halfway, history = jm.train(population, X, Y, jm.adam([0.01, 0.1], batch_size=16), epochs=4, folds=2)
        trained, _ = jm.train(halfway, X, Y, jm.adam([0.01, 0.1], batch_size=16), epochs=4, folds=2, resume=history)
        return jm.score(trained, X, Y, folds=2)

    inside, outside = jax.jit(twice)(POPULATION).to_frame(), twice(POPULATION).to_frame()
    assert inside["learning_rate"].tolist() == outside["learning_rate"].tolist()
    np.testing.assert_allclose(inside["mse"], outside["mse"], rtol=1e-4)


def test_each_place_on_the_axes_is_that_training_alone():
    rates, decays = jnp.array([0.001, 0.01, 0.1]), [0.0, 0.5]
    folds = np.repeat(["a", "b", "c"], [10, 20, 30])
    trained, history = jm.train(POPULATION, X, Y, jm.adam(rates, weight_decay=decays), epochs=20, folds=folds)
    assert trained.shape == history.status.shape == (3, 2, 3, 2, 2)
    held = folds == "b"
    alone, _ = jm.train(POPULATION, X[~held], Y[~held], jm.adam(0.01, weight_decay=0.5), epochs=20)
    np.testing.assert_allclose(trained.weights[1, 1, 1], alone.weights, atol=1e-5)

    frame = jm.score(trained, X, Y, folds=folds).to_frame()
    row = frame.query("learning_rate == 0.01 and weight_decay == 0.5 and fold == 'b' and upper == 4 and start == 1")
    assert len(frame) == len(trained) == 72
    assert row[["layers", "lower", "topology", "transfer", "weights"]].to_numpy().tolist() == [
        [1, 4, "I", "sigmoid", 41]
    ]
    assert row["mse"].item() == pytest.approx(jm.score(alone, X[held], Y[held]).mse[1, 1], rel=1e-4)


def test_held_out_rows_are_watched_but_choose_nothing():
    trained, history = jm.train(POPULATION, X, Y, jm.adam(), epochs=10, folds=2)
    spoilt, _ = jm.train(POPULATION, X, np.where(np.arange(60) % 2, Y, -Y), jm.adam(), epochs=10, folds=2)
    np.testing.assert_array_equal(trained.weights[0], spoilt.weights[0])
    nine, _ = jm.train(POPULATION, X, Y, jm.adam(), epochs=9, folds=2)
    np.testing.assert_allclose(history.validation_loss[..., -1], jm.score(nine, X, Y, folds=2).mse, rtol=1e-4)


def test_the_curves_as_a_table():
    _, history = jm.train(POPULATION, X, Y, jm.adam(), epochs=5, validation=(UNSEEN_X, UNSEEN_Y))
    first = history.to_frame().query("epoch == 1")
    np.testing.assert_allclose(first["loss"], jm.score(POPULATION, X, Y).mse.ravel(), rtol=1e-5)
    np.testing.assert_allclose(
        first["validation_loss"], jm.score(POPULATION, UNSEEN_X, UNSEEN_Y).mse.ravel(), rtol=1e-5
    )
    assert first["start"].tolist() == [0, 1, 0, 1]
    assert repr(history) == "History(2 models × 2 starts; 5 epochs: 4 finished)"


def test_networks_keep_their_labels_when_they_are_picked_saved_and_loaded(tmp_path):
    trained, _ = jm.train(POPULATION, X, Y, jm.adam([0.001, 0.1]), epochs=20)
    scores = jm.score(trained, UNSEEN_X, UNSEEN_Y)
    assert repr(trained) == "Population(2 learning_rate × 2 models × 2 starts; inputs=3, outputs=1)"
    assert len(repr(scores)) < 100
    frame = scores.to_frame()
    trained.best(scores.mse, 3).save(tmp_path / "best.npz")
    for picked, expected in [
        (jm.load_population(tmp_path / "best.npz"), frame.nsmallest(3, "mse")),
        (trained[1, ::-1, 1], frame.iloc[[7, 5]]),
        (trained[..., [False, True], :], frame.iloc[[2, 3, 6, 7]]),
    ]:
        found = jm.score(picked, UNSEEN_X, UNSEEN_Y).to_frame()
        labels = ["model", "learning_rate", "start"]
        assert found[labels].to_numpy().tolist() == expected[labels].to_numpy().tolist()
        np.testing.assert_allclose(found["mse"], expected["mse"], rtol=1e-5)


def test_a_second_axis_of_one_name_keeps_the_first():
    once, _ = jm.train(POPULATION[0, 0], X, Y, jm.adam([0.1, 0.2]), epochs=1)
    twice, _ = jm.train(once, X, Y, jm.adam([0.01, 0.02]), epochs=1)
    rates = twice.to_frame()[["learning_rate", "earlier_learning_rate"]]
    assert rates.to_numpy().tolist() == [[0.01, 0.1], [0.01, 0.2], [0.02, 0.1], [0.02, 0.2]]


def test_optimisers_and_lengths_of_training_share_programs(compilations):
    jm.train(POPULATION, X, Y, optax.adamw(0.0123), epochs=3)
    compilations.clear()
    jm.train(POPULATION, X, Y, optax.adamw(0.0123), epochs=500)
    assert not compilations
    first, second = (jm.train(POPULATION, X, Y, optax.sgd(rate), epochs=1)[0].weights for rate in (0.01, 0.02))
    np.testing.assert_allclose(second - POPULATION.weights, 2 * (first - POPULATION.weights), atol=1e-6)


def test_a_loss_may_print(capfd):
    def loud(predicted, y):
        jax.debug.print("heard")
        return (predicted - y) ** 2

    jm.train(POPULATION[0, 0], X, Y, jm.adam(), epochs=1, loss=loud)
    assert "heard" in capfd.readouterr().out


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"loss": lambda p, y: jnp.mean((p - y) ** 2)}, "each entry or row"),
        ({"loss": optax.sigmoid_binary_cross_entropy, "trainer": jm.levenberg_marquardt()}, "gradient trainer"),
        ({"loss": lambda p, y: (p[:, 0] - y) ** 2}, r"gives \(3, 3\)"),
        ({"loss": "huber"}, "is a function"),
        ({"row_weights": np.ones(59)}, r"shape \(60,\)"),
        ({"row_weights": -np.ones(60)}, "not negative"),
        ({"row_weights": np.zeros(60)}, "above 0"),
        ({"folds": 1}, "from 2 to 60"),
        ({"folds": 61}, "from 2 to 60"),
        ({"folds": 3, "patience": 5}, "needs `validation`"),
        ({"trainer": jm.adam}, r"jm.adam\(\)"),
        ({"trainer": jm.adam(np.ones((3, 3)))}, "broadcasts"),
        ({"epochs": 2.5}, "whole number"),
    ],
)
def test_what_cannot_be_trained_is_named(options, message):
    with pytest.raises(jm.InputError, match=message):
        jm.train(POPULATION, X, Y, **{"trainer": jm.adam(), "epochs": 1} | options)


def test_resuming_refuses_another_population_or_trainer():
    trained, history = jm.train(POPULATION, X, Y, jm.adam(), epochs=2)
    for population, trainer in [(POPULATION, jm.adam()), (trained[0], jm.adam()), (trained, jm.momentum())]:
        with pytest.raises(jm.InputError, match="very population"):
            jm.train(population, X, Y, trainer, epochs=2, resume=history)


def test_a_damaged_file_is_named(tmp_path):
    POPULATION.save(tmp_path / "p.npz")
    whole = (tmp_path / "p.npz").read_bytes()
    for damaged in (b"", b"text", whole[: len(whole) // 2], whole[:200] + bytes(50) + whole[250:]):
        (tmp_path / "p.npz").write_bytes(damaged)
        with pytest.raises(jm.InputError, match="not a saved population"):
            jm.load_population(tmp_path / "p.npz")


QUANTILE = WEIGHTS = None


def test_a_loss_that_reads_a_global_is_not_served_stale(monkeypatch):
    def pinball(predicted, y):
        return WEIGHTS * jnp.maximum(QUANTILE * (y - predicted), (QUANTILE - 1) * (y - predicted))

    predicted = jm.predict(LINE, X)[0, 0]
    for quantile, weights in [(0.1, np.ones(1)), (0.9, np.ones(1)), (0.9, np.full(1, 2.0))]:
        monkeypatch.setitem(globals(), "QUANTILE", quantile)
        monkeypatch.setitem(globals(), "WEIGHTS", weights)
        _, history = jm.train(LINE, X, Y, jm.adam(), epochs=1, loss=pinball)
        assert history.loss.item() == pytest.approx(float(pinball(predicted, Y[:, None]).mean()), rel=1e-5)


def test_padding_does_not_spoil_a_loss_that_is_infinite_at_zero():
    _, history = jm.train(LINE, X, np.exp(Y), jm.adam(), epochs=1, loss=lambda predicted, y: abs(predicted - y) / y)
    assert history.loss.item() == pytest.approx(jm.score(LINE, X, np.exp(Y)).pct_error.item() / 100, rel=1e-5)


def test_classes_by_their_numbers():
    labels = np.digitize(X[:, 0], [-0.5, 0.5])
    population = jm.init_population(0, MODELS[0], inputs=3, outputs=3)
    trained, _ = jm.train(population, X, labels, jm.adam(), 300, loss=optax.softmax_cross_entropy_with_integer_labels)
    assert np.mean(jm.predict(trained, X)[0, 0].argmax(axis=1) == labels) > 0.95


def test_the_slope_of_an_error_by_adams_rate():
    def error(rate):
        return jm.score(jm.train(POPULATION[0, 0], X, Y, jm.adam(rate), epochs=4)[0], X, Y).mse.sum()

    assert jax.grad(error)(0.01) == pytest.approx((error(0.011) - error(0.009)) / 0.002, rel=0.01)


@pytest.mark.parametrize("change", [{"y": Y + 3}, {"loss": lambda predicted, y: 9 + (predicted - y) ** 2}])
def test_resuming_on_another_task_seeks_the_best_anew(change):
    trained, history = jm.train(LINE, X, Y, jm.gradient_descent(), epochs=5)
    again = {"x": X, "y": Y, "trainer": jm.gradient_descent(), "epochs": 5} | change
    resumed, fresh = jm.train(trained, **again, resume=history)[0], jm.train(trained, **again)[0]
    np.testing.assert_allclose(resumed.weights, fresh.weights, atol=1e-6)


def test_seeds_can_be_mapped_over():
    mapped = jax.vmap(lambda seed: jm.init_population(seed, MODELS, inputs=3))(jnp.arange(2))
    np.testing.assert_allclose(mapped.weights[1], jm.init_population(jax.random.key(1), MODELS, inputs=3).weights)
