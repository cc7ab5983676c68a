"""The command as a process, among signals, pipes and code pages."""

import os
import signal
import subprocess
import sys

import pytest

JAXMODELS = (sys.executable, "-m", "jaxmodels.cli")
LINEAR = ("--target", "strength", "--learner", "linear")
# The process signals itself on importing a module, so the moment does not depend on the machine's speed.
INTERRUPTED_AT = """
import os, signal, sys
signal.signal(signal.SIGINT, signal.default_int_handler)
def interrupt():
    os.kill(os.getpid(), {ending})
class Finalised:
    def __del__(self):
        interrupt()
        for _ in range(1000): pass
sys.addaudithook(lambda event, arguments: event == "import" and arguments[0] == {module!r} and {action}() and None)
from jaxmodels.cli.main import main
main()
"""


@pytest.mark.parametrize(
    ("module", "ending", "action"),
    [
        ("typer", signal.SIGINT, "interrupt"),
        ("pydantic", signal.SIGTERM, "interrupt"),
        ("numpy._core._multiarray_umath", signal.SIGINT, "interrupt"),
        ("pandas", signal.SIGINT, "Finalised"),
    ],
)
def test_an_early_interruption_is_one_line(cases, tmp_path, module, ending, action):
    script = INTERRUPTED_AT.format(module=module, ending=int(ending), action=action)
    command = [sys.executable, "-c", script, "fit", cases / "clean.csv", *LINEAR, "--out", tmp_path]
    ran = subprocess.run(command, capture_output=True, text=True)
    assert (ran.returncode, ran.stderr) == (130, "Stopped. Repeat the command to go on from here.\n")


def test_a_reader_that_has_gone_costs_neither_the_run_nor_its_report(cases, tmp_path):
    reading, writing = os.pipe()
    os.close(reading)
    command = [*JAXMODELS, "fit", cases / "clean.csv", *LINEAR, "--out", tmp_path]
    assert subprocess.run(command, stdout=writing, stderr=writing).returncode == 0
    assert (tmp_path / "report.html").exists()
    predicting = subprocess.run(
        [*JAXMODELS, "predict", tmp_path, cases / "clean.csv"], stdout=writing, stderr=subprocess.PIPE
    )
    assert (predicting.returncode, predicting.stderr) == (0, b"")
    os.close(writing)


def test_output_under_a_windows_code_page_keeps_greek_names(cases, tmp_path):
    data = tmp_path / "greek.csv"
    data.write_text((cases / "clean.csv").read_text().replace("strength", "σ"), encoding="utf-8")
    commands = [
        ["fit", data, "--target", "σ", "--learner", "linear", "--out", tmp_path / "run", "--no-report"],
        ["predict", tmp_path / "run", data],
    ]
    for arguments in commands:
        printed = subprocess.check_output([*JAXMODELS, *arguments], env=os.environ | {"PYTHONIOENCODING": "cp1252"})
        assert "σ" in printed.decode("utf-8")
