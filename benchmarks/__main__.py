import argparse
import importlib
import platform

import joblib

OF_SPEED = ("grid", "lm", "module", "release", "sizes", "commands", "scaling", "gpu")
OF_ACCURACY = ("accuracy", "effort", "intervals", "small", "suggest", "classes", "knowledge", "formula")
PARTS = (*OF_SPEED, *OF_ACCURACY, "tga", "chemistry", "synth", "fire", "microscale")
QUICK = ("grid", "lm")

parser = argparse.ArgumentParser(description="Time jaxmodels beside its peers and print the ratios.")
parser.add_argument("parts", nargs="*", help=f"any of {', '.join(PARTS)}; default: {' '.join(QUICK)}")
chosen = parser.parse_args().parts or QUICK
if unknown := set(chosen) - set(PARTS):
    parser.error(f"no such part: {', '.join(unknown)}")
print(f"{platform.platform()}, {joblib.cpu_count()} cores")
for part in chosen:
    module = importlib.import_module(f"benchmarks.{part}")
    print(f"\n{module.__doc__.splitlines()[0]}", flush=True)
    module.main()
