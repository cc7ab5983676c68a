"""From a sweep file's settings to the spec of each of its runs."""

import math
from collections.abc import Mapping
from itertools import product
from typing import get_origin

from pydantic import field_serializer

from jaxmodels.errors import InputError
from jaxmodels.settings import Spec, with_field_names
from jaxmodels.tabular.spec import SweepSpec

MOST_RUNS = 10_000


class CampaignSpec(Spec):
    runs: tuple[SweepSpec, ...]

    @field_serializer("runs")
    def _without_paths(self, runs: tuple[SweepSpec, ...]) -> list[object]:
        """So that it is the same run when its tables have moved. Each member records its own."""
        return [run.model_dump(mode="json", exclude=set(run.PATHS)) for run in runs]


def expand(settings: Mapping[str, object]) -> list[dict[str, object]]:
    """The settings of each run: every [[runs]] table over the common settings, times every list of alternatives."""
    common = with_field_names(settings)
    tables = common.pop("runs", [{}])
    if not (isinstance(tables, list) and tables and all(isinstance(table, dict) for table in tables)):
        raise InputError("`runs` in a sweep file must be one or more [[runs]] tables.")
    runs: list[dict[str, object]] = []
    for table in tables:
        choices = {name: _alternatives(name, value) for name, value in (common | with_field_names(table)).items()}
        if len(runs) + math.prod(map(len, choices.values())) > MOST_RUNS:
            raise InputError(f"A sweep file may stand for {MOST_RUNS:,} runs. Split this one.")
        runs += [dict(zip(choices, values, strict=True)) for values in product(*choices.values())]
    return runs


def _alternatives(name: str, value: object) -> list[object]:
    """A list stands for several runs where a setting takes one value, as does a list of lists."""
    if not (isinstance(value, list) and value and name in SweepSpec.model_fields):
        return [value]
    if name == "split":  # which is a list of numbers, or text
        is_several = all(isinstance(item, str | list) for item in value)
    else:
        takes_a_list = get_origin(SweepSpec.model_fields[name].annotation) is tuple
        is_several = not takes_a_list or all(isinstance(item, list) for item in value)
    return value if is_several else [value]
