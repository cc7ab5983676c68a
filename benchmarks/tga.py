"""TGA: RMSE in mass % with a heating rate left out, beyond the fitted range, and the paper's network."""

import tempfile
import time

import numpy as np

from benchmarks.common import public_data
from jaxmodels import tga
from jaxmodels.tga.ramp import by_rate
from jaxmodels.tga.traces import averaged
from jaxmodels.tga.validation import rmse


def timed_fit(files, **options):
    with tempfile.TemporaryDirectory() as folder:
        began = time.perf_counter()
        run = tga.fit(files, folder, **options)
        return run.model, run.summary, time.perf_counter() - began


def main() -> None:
    if not public_data(""):
        return print("Skipped: set JAXMODELS_DATA to the folder of public data.")
    series = {name: sorted(public_data(f"tga/{name}").iterdir()) for name in ("pmma", "pine", "polypropylene")}
    for name, files in series.items():
        _, summary, seconds = timed_fit(files, to_C=490 if name == "pmma" else 550)
        ours, theirs = summary["rmse_pct"], summary["baseline_rmse_pct"]
        print(f"{name:14} {ours:.2f} against {theirs:.2f}: {ours / theirs:.2f}; {len(files)} curves in {seconds:.1f} s")
    whole = [averaged(same) for same in by_rate(tga.load_series(series["pine"], tga.Reading()).ramps)]
    for kind in ("kinetic", "paper"):
        model = timed_fit(series["pine"], to_C=600, model=kind)[0]
        misses = [
            (model.mass_pct(c.time_s, c.temperature_C, np.ones(1)) - c.mass_pct)[c.temperature_C > 600] for c in whole
        ]
        print(f"pine fitted to 600 °C and scored beyond, {kind}: {np.mean([*map(rmse, misses)]):.2f}")
    for label, files in {
        "7 rates": series["pmma"],
        "10, 20 and 50 K/min": [f for f in series["pmma"] if f.stem.split("_")[3] in ("10K", "20K", "50K")],
    }.items():
        _, summary, seconds = timed_fit(files, model="paper", points=885)
        print(f"3-4-4-1 on 885 points of PMMA, {label}: cost {summary['cost']:.4f} in {seconds:.1f} s")
