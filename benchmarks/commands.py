"""Every other command as a whole process, with its peak memory; and the calls that only Python has."""

import tempfile
from functools import partial
from pathlib import Path
from timeit import timeit

import numpy as np
import pandas as pd

import jaxmodels as jm
from benchmarks.common import friedman, time_command

COMMANDS = (
    "--help",
    "sweep @900.csv --target y --out @run",
    "sweep @grades.csv --target y --out @grades",
    "sweep @60.csv --target y --increasing x3,x4 --out @rising",
    "fit @900.csv --target y --out @fit",
    "fit @60.csv --target y --formula a*sin(b*x0*x1)+c*(x2-d)^2+f*x3+g*x4 --out @formula",
    "fit @100000.csv --target y --formula a*sin(b*x0*x1)+c*(x2-d)^2+f*x3+g*x4 --out @long",
    "predict @run @900.csv --out @out.csv",
    "predict @run @100000.csv --out @out.csv",
    "predict @run @1000000.csv --out @out.csv",
    "report @run",
    "optimize @run --maximize y",
    "export @run --to python --out @model.py",
    "export @run --to excel --out @model.xlsx",
    "export @run --to onnx --out @model.onnx",
    "design --factor a=0:1 --factor b=0:1 --factor c=x,y,z --runs 20",
    "design " + "".join(f"--factor x{place}=0:1 " for place in range(10)) + "--runs 90",
    "effects @60.csv --response y",
    "effects @900.csv --response y",
    "suggest @60.csv --maximize y",
    "suggest @900.csv --maximize y",
    "synth @900.csv --method diffusion --rows 10000 --out @out.csv",
    "features example:cone --smiles smiles --out @out.csv",
    "tga read example:tga",
    "tga kinetics example:tga",
    "tga fit example:tga --out @tga",
    "tga predict @tga --rate 15",
    "tga lifetime @tga --at-C 250 --loss-pct 5",
    "tga score @tga example:tga",
    "tga export @tga --density 500 --out @fibre.fds",
    "diffusion fit example:sugar_readings --time time_min --concentration sugar_g_L --distance-mm 20 --by variety "
    "--out @sugar",
    "diffusion predict @sugar --target 20",
    "diffusion anova example:sugar_readings --response sugar_g_L --factors variety,temperature_C,time_min",
    "fire predict --smiles *CC(*)C",
    "fire fit example:cone --learners none --out @fire",
    "fire composite @fire --part *CC*=70 --part *CC(*)C=30",
    "fire additives example:additives --out @additives",
)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        graded = friedman(300, 8, seed=1)
        graded.assign(y=pd.qcut(graded["y"], 3, labels=["a", "b", "c"])).to_csv(Path(folder, "grades.csv"), index=False)
        for rows in (60, 900, 100_000, 1_000_000):
            friedman(rows, 8, seed=rows).round(5).to_csv(Path(folder, f"{rows}.csv"), index=False)
        for command in COMMANDS:
            timed = time_command(*(word.replace("@", f"{folder}/") for word in command.split()))
            print(f"{timed.seconds:6.1f} s {timed.peak_gb:5.2f} GB  {command.replace('@', '')[:70]}", flush=True)
        time_python_calls(jm.open_run(Path(folder, "run")))


def time_python_calls(run: jm.Run) -> None:
    for rows in (60, 20_000):
        table = friedman(rows, 8, seed=2)
        x, y = table.drop(columns="y"), table["y"]
        calls = {
            "run.predict": partial(run.predict, x),
            "run.as_jax": partial(lambda x: np.asarray(run.as_jax()(x)), x),
            "NetRegressor.fit": partial(jm.NetRegressor().fit, x, y),
        }
        for name, call in calls.items():
            print(
                f"{timeit(call, number=1):6.2f} s, then {timeit(call, number=1):.3f}  {name}, {rows:,} rows", flush=True
            )
