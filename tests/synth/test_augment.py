import numpy as np
import pandas as pd
import pytest

from jaxmodels.learners.candidate import Candidate
from jaxmodels.learners.knowledge import Sample
from jaxmodels.learners.polynomial import Polynomial
from jaxmodels.learners.trial import Trial
from jaxmodels.synth import augment as augmenting


def test_rows_are_made_once_and_never_from_held_rows(monkeypatch):
    rng, calls, augment = np.random.default_rng(0), [], augmenting.augment
    monkeypatch.setattr(augmenting, "augment", lambda x, *rest: calls.append(x) or augment(x, *rest))
    x = rng.normal(size=(50, 3))
    y = np.where(np.arange(50) < 40, x[:, 0] ** 3, np.nan)
    candidates = [Candidate(Polynomial(name), augment="copula") for name in ("linear", "quadratic")]
    candidates = (*candidates, Candidate(Polynomial("linear")))
    trial = Trial(candidates=candidates, target="y", train=np.arange(40), held=np.arange(40, 50), columns=3, seed=0)
    augmented, _, plain = trial.run(Sample(x, {"y": y}))
    assert np.array_equal(calls, [x[:40]])
    assert np.isfinite(augmented.predicted).all()
    assert augmented.train_rows == 40
    assert augmented.train_loss > plain.train_loss  # least squares on the real rows alone cannot be beaten on them


def test_categories_stay_valid_and_unmodelled_descriptors_stay_with_their_molecule():
    rng = np.random.default_rng(0)
    molecules = rng.normal(size=(5, 400))
    x = np.hstack([np.eye(3)[rng.integers(3, size=60)], rng.normal(size=(60, 1)), molecules[rng.integers(5, size=60)]])
    x[:6, :3] = np.nan
    made_x, made_y = augmenting.augment(x, 2 * x[:, 3], (3, *[1] * 401), np.array([1, 3]), "copula", 1000, 0)
    levels = made_x[:, :3].sum(axis=1)
    assert np.isnan(levels).mean() == pytest.approx(0.1, abs=0.03)
    assert set(levels[~np.isnan(levels)]) == {1}
    assert made_y == pytest.approx(2 * made_x[:, 3])
    assert set(map(tuple, made_x[:, 4:])) == set(map(tuple, molecules))


def test_sweep_says_for_each_learner_whether_the_rows_helped(command, cases, tmp_path):
    sweep = ("sweep", cases / "odd_text.csv", "--target", "strength", "--learners", "quadratic,tree", "--folds", 3)
    augmented = (*sweep, "--augment", "copula", "--out", tmp_path / "with")
    effects = command(*augmented, "--json").json["scores"].popitem()[1]["augmentation"]
    assert "augmentation" not in command(*sweep, "--out", tmp_path / "without", "--json").json["scores"].popitem()[1]
    plain = pd.read_csv(tmp_path / "without/leaderboard.csv").groupby("learner")["rmse"].min()
    assert {effect["learner"]: effect["rmse_without"] for effect in effects} == pytest.approx(plain.to_dict())
    board = pd.read_csv(tmp_path / "with/leaderboard.csv").query("model.str.endswith('copula rows')")
    assert {e["learner"]: e["rmse_with"] for e in effects} == pytest.approx(dict(board[["learner", "rmse"]].to_numpy()))
    assert "without and with copula rows" in command(*augmented).out
    assert command(*augmented, "--dry-run", "--json").json["rounds"][-2]["jobs"] == 3


@pytest.mark.parametrize("arguments", [["fit"], ["sweep", "--exhaustive"]])
def test_only_a_default_sweep_augments(command, cases, tmp_path, arguments):
    ran = command(*arguments, cases / "clean.csv", "--target", "strength", "--augment", "vae", "--out", tmp_path / "r")
    assert (ran.code, ran.err) == (2, "Error: --augment needs a default sweep. Leave it out.\n")
