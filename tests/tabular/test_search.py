"""What the default sweep tries, gives up on and pools."""

import numpy as np
import pandas as pd
import pytest

import jaxmodels as jm
from jaxmodels.learners.base import Examples
from jaxmodels.learners.candidate import Candidate
from jaxmodels.learners.forests import Forest
from jaxmodels.learners.gaussian_process import GaussianProcess
from jaxmodels.learners.knowledge import Sample
from jaxmodels.learners.periodic import PeriodicNet
from jaxmodels.learners.polynomial import Polynomial
from jaxmodels.model.steps import evaluate
from jaxmodels.selection.cross_validation import CrossValidator
from jaxmodels.selection.final import cross_validate
from jaxmodels.selection.splits import Split, deal_folds
from jaxmodels.tabular.surface import fit_surface
from jaxmodels.workers.jobs import share
from jaxmodels.workers.runner import runner_or_local


def test_a_spectrum_is_modelled_by_its_faint_components(tmp_path):
    """The analyte's two bands are a hundredth of three interfering ones, and act through their product."""
    rng = np.random.default_rng(0)
    amounts = rng.uniform(-1, 1, size=(300, 5))
    bands = np.exp(-(((np.linspace(0, 1, 80) - np.array([[0.2], [0.5], [0.8], [0.4], [0.6]])) / 0.2) ** 2))
    spectra = amounts * [1, 1, 1, 0.01, 0.01] @ bands + 1e-5 * rng.normal(size=(300, 80))
    table = pd.DataFrame(spectra).add_prefix("nm").assign(y=np.sin(3 * amounts[:, 3]) * amounts[:, 4])
    run = jm.sweep(table[:120], "y", tmp_path, learners="gp", folds=3)
    assert "components" in run.leaderboard["model"][0]
    errors = run.predict(table[120:])["y_pred"] - table["y"][120:]
    assert errors.std() < 0.3 * table["y"].std()


def test_periodic_embeddings_follow_a_ripple_between_the_training_rows():
    x = np.random.default_rng(0).uniform(-1.7, 1.7, size=(700, 2))
    y = np.sin(7 * x[:, 0]) + np.abs(x[:, 1])
    chain = PeriodicNet().fit(Examples(x[:500], y[:500]), seed=0).chain
    assert np.std(evaluate(chain, x[500:]) - y[500:]) < 0.05 * y.std()


def test_a_learner_that_is_far_behind_stops_and_the_others_end_as_they_would_have():
    rng = np.random.default_rng(0)
    x, rows = rng.normal(size=(500, 2)), np.arange(500)
    y = np.sin(2 * x[:, 0]) + x[:, 1] + 0.05 * rng.normal(size=500)
    split = Split(deal_folds(rows, rows, 5, seed=0), test=rows[:0])
    process, line, tree = map(Candidate, (GaussianProcess(), Polynomial("linear"), Forest("tree")))
    with runner_or_local() as runner:
        validator = CrossValidator(sample=share(Sample(x, {"y": y})), target="y", seed=0, runner=runner)
        finished, stopped = cross_validate(validator, split, rows, [process, line, tree], may_stop=True)
        (whole,) = validator.validate([process], split.folds)
    assert [each.candidate for each in stopped] == [tree]
    assert [each.candidate for each in finished] == [process, line]
    np.testing.assert_array_equal(finished[0].errors, whole.errors)


def test_the_networks_of_a_short_table_share_one_weight(cases, tmp_path):
    board = jm.sweep(cases / "clean.csv", "strength", tmp_path, learners="nets", effort="quick").leaderboard
    weights = board.loc[board["blend_weight"] > 0, "blend_weight"]
    assert len(weights) > 2
    assert weights.tolist() == pytest.approx([1 / len(weights)] * len(weights))


def test_more_effort_is_more_work(command, cases):
    sweep = ("sweep", cases / "clean.csv", "--target", "strength", "--dry-run", "--json", "--effort")
    quick, normal, thorough = (command(*sweep, effort).json["jobs"] for effort in ("quick", "normal", "thorough"))
    assert quick < normal < thorough
    assert "--effort" in command(*sweep, "quick", "--exhaustive").err


def test_a_mixture_with_parts_at_zero_gets_scheffes_surface():
    for seed in range(40):  # standardising and undoing it leaves a 0 just below 0 in about one table of seven
        x = 10.0 * np.random.default_rng(seed).multinomial(10, [1 / 3] * 3, size=20)
        x[:3] = 100 * np.eye(3)
        found = fit_surface(x, x @ [0.1, 0.2, 0.4], ["a", "b", "c"], quadratic=False).coefficients
        assert found["term"].tolist() == ["a", "b", "c"]
        assert found["coefficient"].tolist() == pytest.approx([10, 20, 40])
