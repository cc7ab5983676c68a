"""A table made ready for a search: its arrays, each target's split, and the protocol to follow."""

from collections.abc import Sequence
from dataclasses import dataclass

from jaxmodels.equations.reading import Equation
from jaxmodels.errors import listing
from jaxmodels.learners.knowledge import Knowledge
from jaxmodels.model.classes import Classes
from jaxmodels.model.derived import Derived
from jaxmodels.model.inputs import Category
from jaxmodels.model.spread import Limits
from jaxmodels.selection.splits import Split
from jaxmodels.store.codec import fingerprint
from jaxmodels.tables.dataset import Dataset
from jaxmodels.tabular.formula import formula_learner
from jaxmodels.tabular.knowledge import knowledge_of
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
    equation: Equation | None
    # By target:
    knowledge: dict[str, Knowledge]
    protocols: dict[str, SearchProtocol]
    splits: dict[str, Split]
    limits: dict[str, Limits]  # of those that are numbers

    def understood(self) -> list[str]:
        """What was made of the table, in words."""
        dataset = self.dataset
        inputs = [
            f"{column.name} ({len(column.levels)} categories)" if isinstance(column, Category) else column.name
            for column in dataset.inputs
        ]
        targets = [
            f"{name} ({_in_words(dataset.classes[name])})" if name in dataset.classes else name
            for name in dataset.targets
        ]
        task = f"Predicting {listing(targets)} from {listing(inputs, INPUTS_NAMED)}."
        if self.equation:
            task += f" The formula's parameters are {', '.join(each.name for each in self.equation.parameters)}."
        return [f"{dataset.source}: {len(dataset.x):,} rows. {task}", *dataset.notes]


def _in_words(classes: Classes) -> str:
    return " < ".join(classes.labels) if classes.graded else f"{len(classes.labels)} classes"


def study_of(
    spec: ModelSpec, dataset: Dataset, derived: Sequence[Derived] = (), equation: Equation | None = None
) -> Study:
    knowledge = knowledge_of(spec, dataset)
    formula = formula_learner(spec, dataset, equation) if equation else None
    protocols = {target: protocol_for(spec, dataset, known, formula) for target, known in knowledge.items()}
    splits = {
        target: split_for(spec, dataset, target, needs_three_parts=isinstance(protocol, Exhaustive))
        for target, protocol in protocols.items()
    }
    limits = limits_for(
        dataset, {name: each for name, each in splits.items() if name not in dataset.classes}, spec.range
    )
    return Study(spec, dataset, tuple(derived), equation, knowledge, protocols, splits, limits)


def dataset_hash(dataset: Dataset) -> str:
    further = filter(None, (dataset.classes, dataset.variances))  # so that format 1's hashes still hold
    return fingerprint((dataset.inputs, dataset.x, dataset.targets, dataset.groups, dataset.parts, *further))
