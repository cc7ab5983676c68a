"""Every other command as a whole process, with its peak memory."""

import tempfile
from pathlib import Path

from benchmarks.common import friedman, time_command

COMMANDS = (
    "--help",
    "sweep @900.csv --target y --out @run --overwrite",
    "sweep @900.csv --target y --out @run --overwrite",
    "fit @900.csv --target y --out @fit",
    "predict @run @900.csv --out @out.csv",
    "predict @run @100000.csv --out @out.csv",
    "predict @run @1000000.csv --out @out.csv",
    "report @run",
    "optimize @run --maximize y",
    "export @run --to python --out @model.py",
    "export @run --to excel --out @model.xlsx",
    "export @run --to onnx --out @model.onnx",
    "tga read example:tga",
    "tga kinetics example:tga",
    "tga fit example:tga --out @tga",
    "tga predict @tga --rate 15",
    "diffusion fit example:sugar_readings --time time_min --concentration sugar_g_L --distance-mm 20 --by variety",
    "diffusion anova example:sugar_readings --response sugar_g_L --factors variety,temperature_C,time_min",
    "fire predict --smiles *CC(*)C",
)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        for rows in (900, 100_000, 1_000_000):
            friedman(rows, 8, seed=rows).round(5).to_csv(Path(folder, f"{rows}.csv"), index=False)
        for command in COMMANDS:
            timed = time_command(*(word.replace("@", f"{folder}/") for word in command.split()))
            print(f"{timed.seconds:6.1f} s {timed.peak_gb:5.2f} GB  {command.replace('@', '')[:70]}", flush=True)
