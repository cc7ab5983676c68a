"""The cache of compiled programs is set up once in a process, so each run here is a process of its own."""

import os
import subprocess
import sys
import zlib

DAMAGES = (
    lambda entry: entry[: len(entry) // 2],
    lambda entry: b"",
    lambda entry: entry[:100] + bytes(50) + entry[150:],
    lambda entry: zlib.compress(b"this unpacks, but not to a program"),
)
# Programs compiled ahead of time in threads, as networks are, and by a plain `jit`, as all the other fits are.
SCRIPT = """
import jax, numpy as np, jaxmodels as jm

events = []
jax.monitoring.register_event_listener(lambda event, **_: events.append(event))
population = jm.init_population(0, [jm.plain((units,)) for units in (1, 2, 3, 4)], inputs=2)
predicted = jm.predict(population, np.eye(2))
print(jax.jit(lambda values: values.sum())(predicted), events.count("/jax/compilation_cache/cache_misses"))
"""


def run(cache):
    """The answer, and how many programs had to be compiled."""
    environment = {name: value for name, value in os.environ.items() if "CACHE" not in name}
    environment["JAXMODELS_CACHE"] = str(cache)
    ran = subprocess.run([sys.executable, "-c", SCRIPT], env=environment, capture_output=True, text=True, check=True)
    assert "cache" not in ran.stderr
    answer, compiled = ran.stdout.split()
    return answer, int(compiled)


def test_one_run_quietly_replaces_damaged_programs(tmp_path):
    answer, compiled = run(tmp_path)
    entries = sorted((tmp_path / "programs").iterdir())
    assert len(entries) == compiled > len(DAMAGES)
    for index, entry in enumerate(entries):
        damage = DAMAGES[index % len(DAMAGES)]
        entry.write_bytes(damage(entry.read_bytes()))

    assert run(tmp_path) == (answer, compiled)
    assert run(tmp_path) == (answer, 0)
