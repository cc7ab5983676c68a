"""What each `--effort` buys and costs: on the laboratory tables, and on the first split of two from TabArena."""

from functools import partial

import jaxmodels as jm
from benchmarks import tables
from benchmarks.accuracy import compare, geometric_means
from benchmarks.common import public_data


def main() -> None:
    if not public_data(""):
        return print("Skipped: set JAXMODELS_DATA to the folder of public data.")
    makers = {effort: partial(jm.SweepRegressor, effort=effort) for effort in ("quick", "normal", "thorough")}
    for names, split in ((tables.TABARENA, tables.first_tabarena_split), (tables.LABORATORY, tables.thirds)):
        errors = compare(makers, {name: split(name) for name in names})
        print(f"Of the normal effort's RMSE: {geometric_means(errors.div(errors['normal'], axis=0))}")
