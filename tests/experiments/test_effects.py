from itertools import product

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from statsmodels.formula.api import ols
from statsmodels.stats.anova import anova_lm

import jaxmodels as jm
from jaxmodels.errors import InputError
from jaxmodels.experiments import design, effects, suggest
from jaxmodels.explain.optimum import optimize


@pytest.fixture
def surface():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(product([40, 70, 100], [1, 2, 4], "abc", [0, 1]), columns=["q", "u", "clay", "again"])
    truth = 5 + 0.1 * frame["q"] + 0.05 * frame["q"] * frame["u"] - 0.002 * frame["q"] ** 2 + 3 * (frame["clay"] == "b")
    return frame.assign(y=truth + rng.normal(0, 0.3, len(frame))).drop(columns="again").drop([3, 17, 40])


def test_it_agrees_with_statsmodels(surface):
    found = effects(surface, response="y", terms="q,u,clay,q*u,q^2")
    centred = surface.assign(q=surface["q"] - 70, u=surface["u"] - 2.5)
    fit = ols("y ~ q + u + C(clay, Sum) + q:u + I(q**2)", centred).fit()
    terms, tests = found.terms.set_index("term"), anova_lm(fit, typ=3)
    for ours, theirs in {
        "intercept": "Intercept",
        "q": "q",
        "q*u": "q:u",
        "q^2": "I(q ** 2)",
        "clay=b": "C(clay, Sum)[S.b]",
    }.items():
        assert terms.loc[ours, ["estimate", "stderr", "p"]].tolist() == approx(
            [fit.params[theirs], fit.bse[theirs], fit.pvalues[theirs]]
        )
    anova = found.anova.set_index("source")
    assert anova.loc["clay", ["sum_sq", "df", "f"]].tolist() == approx(tests.loc["C(clay, Sum)"].tolist()[:3])
    press = np.sum(fit.get_influence().resid_press ** 2)
    assert (found.r2, found.adjusted_r2, found.predicted_r2) == approx(
        (fit.rsquared, fit.rsquared_adj, 1 - press / fit.centered_tss)
    )
    assert found.lack_of_fit["p"] == approx(ols("y ~ C(q):C(u):clay - 1", surface).fit().compare_f_test(fit)[1])
    raw = ols("y ~ q + u + C(clay, Sum) + q:u + I(q**2)", surface).fit().params
    assert [found.equation[name] for name in ("intercept", "q", "u")] == approx(raw[["Intercept", "q", "u"]].tolist())


@pytest.mark.parametrize("noise", [0, 0.05])
def test_the_true_terms_are_chosen(noise):
    sheet = design(["a=0:10", "b=100:200", "c=1:2"], kind="central-composite").sheet
    y = sheet["a"] * sheet["b"] / 100 - 0.2 * sheet["a"] ** 2 + np.random.default_rng(1).normal(0, noise, len(sheet))
    terms = set(effects(sheet.assign(y=y), response="y").terms["term"])
    assert {"a", "b", "a*b", "a^2"} <= terms and len(terms) <= (7 if noise else 5)


def test_an_unreplicated_fraction_gives_lenths_test_and_its_aliases(command, tmp_path):
    runs = pd.DataFrame(product([-1, 1], repeat=4), columns=list("abcd"))
    runs = runs.assign(e=runs["a"] * runs["b"] * runs["c"])
    y = 4 * runs["a"] + 3 * runs["b"] + 3 * runs["a"] * runs["b"] + np.random.default_rng(0).normal(size=16)
    runs.assign(y=y).to_csv(tmp_path / "runs.csv", index=False)
    found = command("effects", tmp_path / "runs.csv", "--response", "y", "--json").json
    assert {row["term"] for row in found["lenth"][:3]} == {"a", "b", "a*b"} and len(found["lenth"]) == 15
    assert found["aliases"]["a*b"] == ["c*e"]
    assert "Did you mean" in command("effects", tmp_path / "runs.csv", "--response", "y", "--terms", "a*bb").err


def test_a_screening_design_with_too_few_runs_for_every_interaction():
    sheet = design(dict.fromkeys("abcdefg", (-1, 1)), kind="fractional", runs=12).sheet
    y = 5 * sheet["a"] + 3 * sheet["d"] + 2 * sheet["a"] * sheet["d"] + np.random.default_rng(0).normal(0, 0.2, 12)
    terms = effects(sheet.assign(y=y), response="y").terms.set_index("term")["estimate"]
    assert terms[["a", "d", "a*d"]].tolist() == approx([5, 3, 2], abs=0.3)


def test_a_rounded_mixture_gets_scheffes_terms_everywhere(tmp_path):
    shares = np.array([each for each in product(range(4), repeat=3) if sum(each) == 3] * 2) / 3
    y = shares @ [10, 20, 30] + 40 * shares[:, 0] * shares[:, 1] + np.random.default_rng(0).normal(0, 0.1, len(shares))
    rounded = pd.DataFrame((100 * shares).round(), columns=list("abc")).assign(y=y)
    assert effects(rounded, response="y").terms["estimate"][:4].tolist() == approx([10, 20, 30, 40], abs=1)
    run = jm.sweep(rounded, "y", tmp_path, learners="quadratic,reduced")
    assert run.table("coefficients.csv")["coefficient"][:4].tolist() == approx([10, 20, 30, 40], abs=1)
    assert run.leaderboard.query("learner == 'reduced'")["rmse"].min() < 0.4


def test_blocks_are_labels_and_not_a_dial(tmp_path):
    sheet = design(["a=0:1", "b=0:1"], runs=18, blocks=3).sheet
    runs = sheet.assign(y=sheet["a"] - (sheet["b"] - 0.4) ** 2 + (sheet["block"] == 2))
    assert {"block=2", "block=3"} < set(effects(runs, response="y").terms["term"])
    assert optimize(jm.sweep(runs, "y", tmp_path, learners="reduced"), maximize="y").inputs["block"] == "2"


def test_the_textbook_cases(public_data):
    def of(name, response="y", **options):
        found = effects(public_data / "designs" / f"{name}.csv", response=response, **options)
        return found, found.terms.set_index("term")

    soup, terms = of("soup")
    assert list(terms.index) == ["intercept", "B", "D", "E", "B*E", "D*E"]
    assert [soup.r2, *terms["p"][3:]] == approx([0.817, 0.001, 0.003, 0.013], abs=5e-4)
    assert of("cement", ignore="Block", model="quadratic")[0].predicted_r2 == approx(0.61, abs=0.005)
    assert of("pest")[1]["estimate"][:3].tolist() == approx([48.9, 50.4, 65.4], abs=0.05)
    assert of("etch", "erate")[0].predicted_r2 == approx(0.83, abs=0.005)


def test_a_quadratic_fit_of_a_saturated_fraction_keeps_its_real_effects(command, tmp_path):
    sheet = design(dict.fromkeys("abcde", (-1, 1)), kind="fractional", runs=16).sheet
    y = 3 * sheet["e"] + 2 * sheet["b"] * sheet["e"] + np.random.default_rng(0).normal(0, 0.5, 16)
    sheet.assign(y=y).to_csv(tmp_path / "runs.csv", index=False)
    ran = command(
        "fit", tmp_path / "runs.csv", "--target", "y", "--learner", "quadratic", "--out", tmp_path / "run", "--json"
    )
    assert ran.json["scores"]["y"]["r2"] > 0.8


def test_run_orders_and_remarks_are_no_factors(surface):
    order, remarks = np.arange(1, len(surface) + 1), pd.Series({0: "foamed", 5: "late"})
    sheet = surface.assign(Std=order, StdOrder=order, RunOrder=order[::-1], Notes=remarks)
    assert effects(sheet, response="y").equation == approx(effects(surface, response="y").equation)
    assert list(suggest(sheet, maximize="y").sheet)[:4] == ["q", "u", "clay", "y_pred"]


def test_advice_names_only_options_that_the_command_has(surface):
    named = surface.assign(smiles=["C" * (row + 1) for row in range(len(surface))])
    assert "Name it in --factors to use it" in effects(named, response="y").notes[0]
    with pytest.raises(InputError, match=r"Take it out of --factors\."):
        effects(surface, response="y", factors="q,y")
    with pytest.raises(InputError, match=r"name it in --factor\."):
        suggest(surface[["y"]].assign(q=1), maximize="y")
