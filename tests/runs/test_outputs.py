"""Whatever `--out` or `--plot` is aimed at, no command changes its inputs, or those of the run that it reads."""

import os
import shutil
from contextlib import chdir
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from jaxmodels.cli.app import run

from jaxmodels import datasets
from jaxmodels.export.exporting import ENDINGS

READINGS = "@readings.csv --time time_min --concentration sugar_g_L --distance-mm 20 --by variety,temperature_C"
RUNS = {
    "model": "sweep @trials.csv --target strength --learners linear --test @tested.csv",
    "many": "sweep @many.toml",
    "tga": "tga fit @curves/*",
    "sugar": f"diffusion fit {READINGS}",
    "fire": "fire fit @cone.csv --learners none",
}
MODELS_INPUTS = ("trials.csv", "tested.csv")
# Each command, and what it knows of beyond the files that it names. Every one also knows of all the runs' own files.
FILE_WRITERS = {
    "predict @model @new.csv --out": MODELS_INPUTS,
    "predict @many/1-trials @new.csv --out": ("trials.csv", "many.toml"),
    "predict @fire @polymers.csv --out": ("cone.csv",),
    **{f"export @model --to {to} --out": MODELS_INPUTS for to in ENDINGS},
    "synth @sugar/diffusivities.csv --method bootstrap --rows 5 --out": ("readings.csv",),
    "features @polymers.csv --smiles smiles --out": (),
    "tga predict @tga --program @programme.png --out": ("curves",),
    "tga predict @tga --program @programme.png --plot": ("curves",),
    "tga lifetime @tga --at-C 250 --out": ("curves",),
    "tga read @curves/* --plot": (),
    "tga kinetics @curves/* --plot": (),
    "fire read @PP_HRRPUA_50.csv --out": (),
}
RUN_WRITERS = {
    "sweep @sugar/diffusivities.csv --target d_cm2_s --learners linear": "sugar",
    "fit @model/data.parquet --target strength --learner linear": "model",
    "fit @trials.csv --target strength --learner linear --test @model/data.parquet": "model",
    "sweep @of_a_member.toml": "many/1-trials",
    "fire fit @fire/data.parquet --learners none": "fire",
    "fire additives @fire/data.parquet --learners linear --inputs thickness_mm": "fire",
    "diffusion fit @sugar/curves.csv --time time_s --concentration measured --distance-mm 20": "sugar",
    "tga fit @curves/*": None,
}


def words(command, folder):
    return [word.replace("@", f"{folder}/") for word in command.split()]


def files_in(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file() and path.name != ".lock"}


@pytest.fixture(scope="module")
def laboratory(cases, tmp_path_factory):
    """Tables, and runs that were made from them by relative names, in a folder that no later command works in."""
    folder = tmp_path_factory.mktemp("laboratory")
    lines = (cases / "clean.csv").read_text().splitlines(keepends=True)
    texts = {
        "trials.csv": "".join(lines[:-4]),
        "tested.csv": "".join([lines[0], *lines[-4:]]),
        "new.csv": (cases / "new_rows.csv").read_text(),
        "many.toml": "data = 'trials.csv'\ntarget = 'strength'\nlearners = 'linear'\nseed = [0, 1]",
        "of_a_member.toml": "data = 'many/1-trials/data.parquet'\ntarget = 'strength'\nlearners = 'linear'",
        "polymers.csv": "smiles,heat_flux_kW_m2\n*CC*,50\n",
        "programme.png": "time_min,temperature_C\n0,150\n30,400\n",
        "PP_HRRPUA_50.csv": "Time after Ignition,R1\n" + "".join(f"{t},{t * (400 - t) / 50}\n" for t in range(400)),
        "readings.csv": datasets.path("sugar_readings").read_text(),
        "cone.csv": datasets.path("cone").read_text(),
    }
    for name, text in texts.items():
        (folder / name).write_text(text)
    (folder / "curves").mkdir()
    for curve, ending in zip(datasets.locate_all("example:tga"), (".csv", ".xlsx", ".svg"), strict=False):
        shutil.copy(curve, folder / "curves" / (curve.stem + ending))  # the content decides how a file is read
    with chdir(folder):
        for name, command in RUNS.items():
            assert run([*words(command, "."), "--out", name, "--no-report"]) == 0
        assert run(["report", "sugar"]) == 0
    return folder


def known_to(command, folder):
    named = [Path(word.removesuffix("*")) for word in words(command, folder) if word.startswith(str(folder))]
    roots = [*named, *(folder / name for name in (*FILE_WRITERS[command], *RUNS))]
    return sorted({path for root in roots for path in (root, *root.rglob("*"))})


@pytest.mark.slow
@pytest.mark.parametrize("writer", FILE_WRITERS)
def test_every_file_and_folder_that_a_command_knows_of_is_refused(command, laboratory, tmp_path, writer):
    before = files_in(laboratory)
    for target in known_to(writer, laboratory):
        ran = command(*words(writer, laboratory), target)
        assert (ran.code, ran.err.count("\n")) == (2, 1), target
    *_, last_value, option = writer.split()
    ending = ".png" if option == "--plot" else ENDINGS.get(last_value, ".csv")
    for _ in ("new", "its own output again"):
        assert command(*words(writer, laboratory), tmp_path / f"result{ending}").code == 0
    assert files_in(laboratory) == before


def spelled(target, way, scratch):
    """Another name for the same file."""
    alias = scratch / f"alias{target.suffix}"
    if way == "relative":
        return os.path.relpath(target)
    if way == "roundabout":
        return target.parent / ".." / target.parent.name / target.name
    if way == "link":
        alias.symlink_to(target)
        return alias
    (scratch / "folder").symlink_to(target.parent)
    return scratch / "folder" / target.name


@settings(derandomize=True, max_examples=80, deadline=None, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(data=st.data())
def test_however_the_name_is_spelled(command, laboratory, tmp_path_factory, data):
    writer = data.draw(st.sampled_from(list(FILE_WRITERS)))
    target = data.draw(st.sampled_from(known_to(writer, laboratory)))
    way = data.draw(st.sampled_from(["relative", "roundabout", "link", "linked folder"]))
    before = files_in(laboratory)
    assert command(*words(writer, laboratory), spelled(target, way, tmp_path_factory.mktemp("names"))).code == 2
    assert files_in(laboratory) == before


@pytest.mark.parametrize("writer", RUN_WRITERS)
def test_a_run_is_written_over_no_input_even_with_overwrite(command, laboratory, writer):
    before = files_in(laboratory)
    others = [path for path in laboratory.iterdir() if path.name not in RUNS]
    holder = [laboratory / RUN_WRITERS[writer]] if RUN_WRITERS[writer] else []
    for target in (laboratory, *others, *holder):
        ran = command(*words(writer, laboratory), "--out", target, "--overwrite")
        assert (ran.code, "would be lost" in ran.err or "is not a run folder" in ran.err) == (2, True), ran.err
    assert files_in(laboratory) == before


@pytest.mark.parametrize(
    "history", ["edited", "renamed", "edited and renamed", "run moved and table edited", "both moved and edited"]
)
def test_the_training_table_is_still_known_later(command, cases, tmp_path, history):
    (project := tmp_path / "project").mkdir()
    table, run = Path(shutil.copy(cases / "clean.csv", project)), project / "run"
    command("fit", table, "--target", "strength", "--learner", "linear", "--out", run)
    if "edited" in history:
        table.write_text(table.read_text() + "kaolin,50,1,30\n")
    if "renamed" in history:
        table = table.rename(tmp_path / "final.csv")
    if history.startswith("run moved"):
        run = run.rename(tmp_path / "run")
    if history.startswith("both moved"):
        moved = project.rename(tmp_path / "archive")
        table, run = moved / table.name, moved / run.name
    assert "was made from" in command("predict", run, cases / "new_rows.csv", "--out", table).err


def test_a_namesake_of_the_training_table_may_be_written_twice(command, laboratory, tmp_path):
    for _ in range(2):
        assert (
            command("predict", laboratory / "model", laboratory / "trials.csv", "--out", tmp_path / "trials.csv").code
            == 0
        )


def test_a_pipe_or_a_device_is_not_replaced(command, laboratory, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    assert command("predict", laboratory / "model", laboratory / "new.csv", "--out", tmp_path / "pipe").code == 2
    assert (tmp_path / "pipe").is_fifo()


def test_a_plot_may_go_in_the_folder_that_the_command_makes(command, laboratory, tmp_path):
    run = tmp_path / "run"
    assert command(*words(RUNS["sugar"], laboratory), "--out", run, "--plot", run / "fits.png").code == 0
    assert (run / "fits.png").stat().st_size > 5_000
