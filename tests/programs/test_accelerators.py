"""What can be checked of GPUs and TPUs without one: every program lowers for them, and work is placed rightly."""

from dataclasses import dataclass, field
from types import SimpleNamespace

import flax.linen as nn
import jax
import numpy as np
import optax
import pandas as pd
import pytest

import jaxmodels as jm
from jaxmodels import datasets, diffusion, tga
from jaxmodels.learners.candidate import Candidate
from jaxmodels.learners.knowledge import Sample
from jaxmodels.learners.networks import Net, Training
from jaxmodels.learners.polynomial import Mean
from jaxmodels.programs import compiling, tiles
from jaxmodels.selection.cross_validation import CrossValidator
from jaxmodels.selection.splits import Fold
from jaxmodels.synth import synthesise
from jaxmodels.workers.devices import capable_devices, on_a_capable_device
from jaxmodels.workers.jobs import share

pytestmark = pytest.mark.slow

X = np.random.default_rng(0).normal(size=(50, 3))
Y = np.sin(X[:, 0]) + X[:, 1]
NETWORKS = [jm.mff(2, 9, 9, "II"), jm.mff(1, 2, 2, "I", "bias"), jm.plain((4,), "relu", sigmoid_output=True)]


class Noisy(nn.Module):
    @nn.compact
    def __call__(self, x, train):
        return nn.Dense(1)(nn.Dropout(0.1, deterministic=not train)(nn.BatchNorm(use_running_average=not train)(x)))


def lower_for_accelerators(function, *arguments):
    for platform in ("cuda", "tpu"):
        leaves, structure = jax.tree.flatten(arguments)
        flat = jax.jit(lambda *leaves, structure=structure: jax.tree.leaves(function(*structure.unflatten(leaves))))
        text = jax.export.export(flat, platforms=[platform])(*leaves).mlir_module()
        assert "lapack" not in text and "callback" not in text


@pytest.fixture
def lowered(monkeypatch):
    """The programs that were asked for. Each is lowered for both platforms before it runs here."""
    programs, compiled_for = {}, compiling.compiled_for

    def lowering_first(program, *arguments, occasion):
        if program not in programs:
            programs[program] = None
            lower_for_accelerators(program.on(jax.devices()), *arguments)
        return compiled_for(program, *arguments, occasion=occasion)

    for module in (compiling, tiles):
        monkeypatch.setattr(module, "compiled_for", lowering_first)
    return programs


@pytest.mark.parametrize(
    ("models", "trainer", "options"),
    [
        (NETWORKS, jm.momentum([0.01, 0.02]), {"validation": (X, Y), "patience": 3}),
        (NETWORKS, jm.levenberg_marquardt(), {"folds": 2, "loss": optax.huber_loss}),
        ([Noisy()], jm.adam(batch_size=16), {}),
        ([nn.Dense(1)], jm.levenberg_marquardt(), {}),
    ],
)
def test_populations_lower(lowered, models, trainer, options):
    trained, _ = jm.train(jm.init_population(0, models, inputs=3), X, Y, trainer, epochs=2, **options)
    jm.predict(trained, X)
    assert len(lowered) >= 2 * len(models)


def test_a_callers_own_programs_lower(released):
    population = jm.init_population(0, NETWORKS[0], inputs=3)

    def error(rate):
        return jm.score(jm.train(population, X, Y, jm.momentum(rate), epochs=2)[0], X, Y).mse.sum()

    lower_for_accelerators(jax.grad(error), 0.01)
    with jax.enable_x64():
        lower_for_accelerators(lambda start: jm.least_squares(lambda b: X @ b - Y, start), np.ones(3))


def test_the_float64_fits_lower(lowered, tmp_path):
    readings = datasets.path("sugar_readings")
    diffusion.fit(readings, time="time_min", concentration="sugar_g_L", distance_mm=20, by="variety,temperature_C")
    tga.fit(datasets.locate_all("example:tga"), tmp_path / "run")
    assert {program.function.__module__ for program in lowered} == {"jaxmodels.diffusion.fick", "jaxmodels.tga.steps"}


@pytest.mark.parametrize("method", ["triplet-vae", "ctgan", "diffusion"])
def test_the_synthesisers_lower(lowered, method):
    synthesise(pd.DataFrame(X, columns=list("abc")), method, 10)
    assert len(lowered) == 2


def test_float64_goes_to_the_host_of_a_tpu(monkeypatch):
    host, tpu = jax.local_devices(), SimpleNamespace(platform="tpu")
    monkeypatch.setattr(jax, "default_backend", lambda: "tpu")
    monkeypatch.setattr(jax, "local_devices", lambda backend=None: host if backend == "cpu" else [tpu])
    assert capable_devices() == [tpu]
    with jax.enable_x64(), on_a_capable_device():
        assert capable_devices() == host
        assert jax.config.jax_default_device == host[0]
        trained, _ = jm.train(jm.init_population(0, NETWORKS[0], inputs=3), X, Y, jm.levenberg_marquardt(), epochs=2)
    assert trained.weights.dtype == np.float64


@dataclass
class InTurn:
    has_accelerator: bool
    jobs: list = field(default_factory=list)

    def run(self, jobs, shared):
        self.jobs += jobs
        return [job.run(shared.data) for job in jobs]


@pytest.mark.parametrize(
    "training", [Training(epochs=5, starts=2), Training(trainer="momentum", epochs=50, starts=2, patience=5)]
)
def test_an_accelerator_trains_all_folds_in_one_program_to_the_same_end(training, monkeypatch):
    calls, run_batches = [], tiles.run_batches
    monkeypatch.setattr("jaxmodels.populations.training.run_batches", lambda *a: calls.append(a) or run_batches(*a))
    candidates = [Candidate(Mean()), *(Candidate(Net(jm.mff(1, n, 2), training, name="nets")) for n in (2, 3))]
    rows = np.arange(50)
    folds = tuple(Fold(np.setdiff1d(rows, held), held) for held in np.split(rows, [10, 30]))

    def predictions(runner):
        calls.clear()
        validator = CrossValidator(sample=share(Sample(X, {"y": Y})), target="y", seed=0, runner=runner)
        return [each.predicted for each in validator.validate(candidates, folds)], len(calls)

    (joint, joint_calls), (apart, apart_calls) = predictions(InTurn(True)), predictions(InTurn(False))
    assert (joint_calls, apart_calls) == (1, 3)
    np.testing.assert_allclose(joint, apart, atol=1e-3)
