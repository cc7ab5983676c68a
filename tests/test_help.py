"""What `help` and `inspect.signature` say of the public calls."""

import inspect
import pydoc
import re
from pkgutil import resolve_name

import pytest

import jaxmodels as jm
from jaxmodels import diffusion, experiments, fire, synth, tga

NOT_CALLED_BY_USERS = (jm.InputError, jm.Run, jm.Scores, tga.TgaRun, diffusion.DiffusionRun)
RESULTS = (jm.CurveFit, jm.History, jm.Population, jm.PopulationScores, jm.Status)
ALSO_DOCUMENTED = [
    *("chem.features:describe", "chem.features:featurise", "datasets:locate_all", "datasets:path"),
    *("explain.optimum:optimize", "export:export", "fire.additives:fit", "fire.cone:read", "tables.reading:read_table"),
    *("runs.run:Run.as_jax", "runs.run:Run.predict", "runs.run:Run.table"),
    *("tga:TgaRun.lifetime", "tga:TgaRun.open", "tga:TgaRun.predict"),
]


def public_calls():
    calls = [
        getattr(package, name) for package in (jm, diffusion, experiments, fire, synth, tga) for name in package.__all__
    ]
    calls += [resolve_name(f"jaxmodels.{name}") for name in ALSO_DOCUMENTED]
    for estimator in (jm.NetRegressor, jm.SweepRegressor):
        methods = [method for name, method in vars(estimator).items() if not name.startswith(("_", "set_"))]
        calls += methods
    return [call for call in calls if call not in NOT_CALLED_BY_USERS + RESULTS]


@pytest.mark.parametrize("call", public_calls(), ids=lambda call: f"{call.__module__}.{call.__qualname__}")
def test_a_public_call_says_what_each_argument_is(call):
    assert call.__doc__
    for name, parameter in inspect.signature(call).parameters.items():
        assert parameter.kind is not parameter.VAR_KEYWORD or call is jm.from_optax  # whose keywords are optax's
        assert name == "self" or re.search(rf"`{name}`|^ *{name}: \S", call.__doc__, re.MULTILINE), name


def test_sweep_takes_every_option_of_its_command_that_is_not_about_printing(command):
    options = set(re.findall(r"^  --([\w-]+)", command("sweep", "--help").out, re.MULTILINE))
    keywords = {name.replace("_", "-") for name in inspect.signature(jm.sweep).parameters}
    assert options ^ keywords == {"data", "dry-run", "help", "json", "no-report"}


def test_help_shows_defaults_and_descriptions():
    shown = pydoc.render_doc(jm.sweep, renderer=pydoc.plaintext)
    assert "seed: int = 0" in shown and "seed: Decides the folds and the random starts." in shown
    assert "Annotated" not in shown
    assert inspect.signature(diffusion.fit).parameters["distance_mm"].default is inspect.Parameter.empty


def test_a_misspelt_keyword_gets_a_suggestion(cases, tmp_path):
    with pytest.raises(jm.InputError, match=r"There is no setting 'learner'\. Did you mean 'learners'"):
        jm.sweep(cases / "clean.csv", "strength", tmp_path, learner="gp")
