"""A table made ready for a search: its arrays, each target's split, and the protocol to follow."""

from collections.abc import Sequence
from dataclasses import dataclass

from jaxmodels.errors import listing
from jaxmodels.model.derived import Derived
from jaxmodels.model.inputs import Category
from jaxmodels.model.spread import Limits
from jaxmodels.selection.splits import Split
from jaxmodels.store.codec import fingerprint
from jaxmodels.tables.dataset import Dataset
from jaxmodels.tabular.limits import limits_for
from jaxmodels.tabular.protocols import Exhaustive, SearchProtocol, protocol_for
from jaxmodels.tabular.spec import ModelSpec
from jaxmodels.tabular.splitting import split_for

INPUTS_NAMED = 12


@dataclass(frozen=True)
class Study:
    spec: ModelSpec
    dataset: Dataset
    derived: tuple[Derived, ...]
    protocol: SearchProtocol
    splits: dict[str, Split]  # by target
    limits: dict[str, Limits]

    def understood(self) -> list[str]:
        """What was made of the table, in words."""
        dataset = self.dataset
        inputs = [
            f"{column.name} ({len(column.levels)} categories)" if isinstance(column, Category) else column.name
            for column in dataset.inputs
        ]
        task = f"Predicting {listing(dataset.targets)} from {listing(inputs, INPUTS_NAMED)}."
        return [f"{dataset.source}: {len(dataset.x):,} rows. {task}", *dataset.notes]


def study_of(spec: ModelSpec, dataset: Dataset, derived: Sequence[Derived] = ()) -> Study:
    protocol = protocol_for(spec, dataset)
    splits = {
        target: split_for(spec, dataset, target, needs_three_parts=isinstance(protocol, Exhaustive))
        for target in dataset.targets
    }
    return Study(spec, dataset, tuple(derived), protocol, splits, limits_for(dataset, splits, spec.range))


def dataset_hash(dataset: Dataset) -> str:
    return fingerprint((dataset.inputs, dataset.x, dataset.targets, dataset.groups, dataset.parts))
