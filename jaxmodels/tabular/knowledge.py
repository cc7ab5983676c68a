"""From the options to what learners are told of each target."""

import numpy as np

from jaxmodels.errors import InputError, listing
from jaxmodels.learners.knowledge import Knowledge
from jaxmodels.settings import refuse_first
from jaxmodels.tables.dataset import Dataset, joined_at_commas
from jaxmodels.tabular.spec import DataSpec


def knowledge_of(spec: DataSpec, dataset: Dataset) -> dict[str, Knowledge]:
    signs, classes = _signs(spec, dataset), dataset.classes
    ungraded = [repr(name) for name, each in classes.items() if not each.graded]
    faults = {
        f"The classes of {listing(ungraded)} have no order to rise or fall in. Give --order.": signs and ungraded,
        "--augment makes rows for targets that are numbers. Leave it out.": classes and spec.augment,
        "Classes have no logarithm. Leave out --log-target.": spec.log_target and len(classes) == len(dataset.targets),
    }
    refuse_first(faults)
    return {
        name: Knowledge(classes=len(classes[name].labels), graded=classes[name].graded, signs=signs)
        if name in classes
        else Knowledge(signs=signs, has_errors=bool(spec.sd))
        for name in dataset.targets
    }


def _signs(spec: DataSpec, dataset: Dataset) -> tuple[int, ...]:
    signs = np.zeros(dataset.x.shape[1], int)
    for option, sign, typed in (("--increasing", 1, spec.increasing), ("--decreasing", -1, spec.decreasing)):
        for name in joined_at_commas(typed, dataset.columns):
            column = dataset.number_column(name, option)
            if signs[column] == -sign:
                raise InputError(f"{name!r} is in both --increasing and --decreasing. For no effect, --ignore it.")
            signs[column] = sign
    return tuple(signs.tolist()) if signs.any() else ()
