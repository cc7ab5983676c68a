"""`fit --formula` with no guess on NIST's reference problems: its correct digits, and the whole command's time.

The peer is SciPy's `curve_fit`, which starts from 1 when it is given no guess.
"""

import re
import tempfile
import warnings

import numpy as np
import pandas as pd
from scipy.optimize import curve_fit

from benchmarks.common import public_data, time_command
from jaxmodels.equations.reading import read_equation
from jaxmodels.model.expressions import worked_out

CUBIC_RATIO = "(b1 + b2*x + b3*x^2 + b4*x^3) / (1 + b5*x + b6*x^2 + b7*x^3)"
FORMULAS = {
    "Misra1a": "b1*(1 - exp(-b2*x))",
    "Chwirut2": "exp(-b1*x) / (b2 + b3*x)",
    "Gauss1": "b1*exp(-b2*x) + b3*exp(-(x - b4)^2 / b5^2) + b6*exp(-(x - b7)^2 / b8^2)",
    "Hahn1": CUBIC_RATIO,
    "Thurber": CUBIC_RATIO,
    "Eckerle4": "b1/b2 * exp(-0.5*((x - b3)/b2)^2)",
    "MGH09": "b1*(x^2 + x*b2) / (x^2 + x*b3 + b4)",
    "Rat43": "b1 / (1 + exp(b2 - b3*x))^(1/b4)",
}


def digits(found, certified) -> str:
    return f"{max(0, -np.log10(np.abs(np.asarray(found, float) / certified - 1).max())):.1f}"


def scipy_fit(formula: str, x: np.ndarray, y: np.ndarray) -> np.ndarray:
    equation = read_equation(formula, ["x", "y"], "y")
    start = np.ones(len(equation.parameters))
    with warnings.catch_warnings(action="ignore"):
        return curve_fit(lambda x, *b: worked_out(equation.expression, [x, *b]), x, y, start, maxfev=100_000)[0]


def main() -> None:
    if not public_data(""):
        return print("Skipped: set JAXMODELS_DATA to the folder of public data.")
    for name, formula in FORMULAS.items():
        path = public_data(f"nist_strd/{name}.dat")
        *_, values, errors = np.loadtxt(re.findall(r"b\d =(.*)", path.read_text())).T
        y, x = np.loadtxt(path, skiprows=60).T
        with tempfile.TemporaryDirectory() as folder:
            pd.DataFrame({"x": x, "y": y}).to_csv(f"{folder}/data.csv", index=False)
            options = ["--target", "y", "--formula", formula, "--out", f"{folder}/run", "--json"]
            timed = time_command("fit", f"{folder}/data.csv", *options, environment={"JAXMODELS_CACHE": folder})
        found = pd.DataFrame(timed.summary["scores"]["y"]["parameters"])
        print(
            f"{name:9} values {digits(found['value'], values)}, errors {digits(found['stderr'], errors)}, "
            f"{timed.seconds:.1f} s cold; curve_fit's values {digits(scipy_fit(formula, x, y), values)}"
        )
