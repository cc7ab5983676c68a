"""Programs are kept between processes, so each run here is a process of its own."""

import json
import os
import subprocess
import sys
import zlib

import jax.numpy as jnp
import numpy as np
import pytest

from jaxmodels.programs import compiling, shelf

pytestmark = pytest.mark.slow

DAMAGES = (
    lambda entry: entry[: len(entry) // 2],
    lambda entry: b"",
    lambda entry: entry[:50] + bytes(20) + entry[70:],
    lambda entry: zlib.compress(b"this unpacks, but not to a program"),
)
COUNTING = """
import json, jax, numpy as np, jaxmodels as jm

events = []
jax.monitoring.register_event_duration_secs_listener(lambda event, *_, **__: events.append(event.split("/")[-1]))
x = np.random.default_rng(0).normal(size=(20, 2))
{body}
counts = [events.count(name) for name in ("backend_compile_duration", "jaxpr_trace_duration")]
print(json.dumps([float(answer), *counts]))
"""
# Levenberg-Marquardt comes first: a loaded program that calls LAPACK crashes a process that has not linked it.
OUR_CODE = """
population = jm.init_population(0, [jm.plain((units,)) for units in (1, 2)], inputs=2)
trained, _ = jm.train(population, x, x[:, 0], jm.levenberg_marquardt(), epochs=3)
answer = jm.predict(trained, x).sum()
"""
OWN_LOSS = """
def own(predicted, y):
    return {factor} * (predicted - y) ** 2

_, history = jm.train(jm.init_population(0, jm.plain((2,)), inputs=2), x, x[:, 0], jm.adam(), epochs=1, loss=own)
answer = history.loss.sum()
"""


def run(body, **variables):
    """The answer, and how many programs were compiled and traced."""
    environment = {name: value for name, value in os.environ.items() if "CACHE" not in name}
    environment |= {name: str(value) for name, value in variables.items()}
    script = COUNTING.format(body=body)
    ran = subprocess.run([sys.executable, "-c", script], env=environment, capture_output=True, text=True, check=False)
    assert (ran.returncode, ran.stderr) == (0, "")
    return json.loads(ran.stdout)


def test_kept_programs_are_not_traced_again_and_damaged_ones_are_quietly_replaced(tmp_path):
    answer, compiled, traced = run(OUR_CODE, JAXMODELS_CACHE=tmp_path)
    assert compiled == 4
    assert run(OUR_CODE, JAXMODELS_CACHE=tmp_path)[:2] == [answer, 0]
    for index, entry in enumerate(sorted((tmp_path / "programs").iterdir())):
        entry.write_bytes(DAMAGES[index % len(DAMAGES)](entry.read_bytes()))

    assert run(OUR_CODE, JAXMODELS_CACHE=tmp_path)[:2] == [answer, compiled]
    again, compiled_again, traced_again = run(OUR_CODE, JAXMODELS_CACHE=tmp_path)
    assert (again, compiled_again) == (answer, 0)
    assert traced_again <= traced - compiled + 2  # each of two threads may trace a trivial one, to link LAPACK


def test_a_users_function_is_known_by_what_it_does_and_not_by_its_name(tmp_path):
    once, *_ = run(OWN_LOSS.format(factor=1), JAXMODELS_CACHE=tmp_path)
    assert run(OWN_LOSS.format(factor=2), JAXMODELS_CACHE=tmp_path)[:2] == [2 * once, 2]
    assert run(OWN_LOSS.format(factor=1), JAXMODELS_CACHE=tmp_path)[:2] == [once, 0]


def test_the_callers_own_jax_code_is_not_written_to_disk(tmp_path):
    afterwards = """
import os, pathlib
kept = sorted(pathlib.Path(os.environ["JAXMODELS_CACHE"]).rglob("*"))
jax.jit(lambda values: values.sum() * 3)(x)
assert kept == sorted(pathlib.Path(os.environ["JAXMODELS_CACHE"]).rglob("*"))
assert jax.config.jax_compilation_cache_dir is None
"""
    run(OWN_LOSS.format(factor=1) + afterwards, JAXMODELS_CACHE=tmp_path)


def test_programs_stay_sound_beside_jaxs_own_cache(tmp_path):
    variables = {"JAX_COMPILATION_CACHE_DIR": tmp_path, "JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS": 0}
    answer, *_ = run(OWN_LOSS.format(factor=1), **variables)
    for entry in (tmp_path / "jaxmodels").iterdir():
        entry.unlink()
    assert [run(OWN_LOSS.format(factor=1), **variables)[:2] for _ in range(2)] == [[answer, 2], [answer, 0]]


def test_the_shelf_drops_what_was_used_longest_ago(tmp_path, monkeypatch):
    monkeypatch.delenv("JAX_COMPILATION_CACHE_DIR", raising=False)
    monkeypatch.setenv("JAXMODELS_CACHE", str(tmp_path))
    monkeypatch.setattr(shelf, "MOST_BYTES", 3_500)
    entry = np.random.default_rng(0).bytes(1_000)
    for age, key in enumerate("cba", start=1):
        shelf.store(key, entry)
        os.utime(tmp_path / "programs" / key, (1_000 - age, 1_000 - age))
    assert shelf.fetch("a") == entry
    shelf.store("d", entry)
    assert sorted(path.name for path in (tmp_path / "programs").iterdir()) == ["a", "c", "d"]


@pytest.mark.skipif(not compiling._MAPPINGS.exists(), reason="only Linux lists a process's mappings")
def test_a_long_process_lets_programs_go_before_it_runs_out_of_mappings(monkeypatch):
    def mappings():
        return compiling._MAPPINGS.read_bytes().count(b"\n")

    def run(size):
        return compiling.run_compiled(jnp.cumsum, np.ones(size, np.float32))[-1]

    run(100)
    before = mappings()
    assert [run(size) for size in range(101, 121)] == list(range(101, 121))
    growth = mappings() - before
    monkeypatch.setattr(compiling, "MOST_MAPPINGS", 0)
    assert run(121) == 121 and mappings() - before < growth / 2
