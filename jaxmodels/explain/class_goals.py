"""A goal for a class, as one for its probability. Goals for numbers pass through."""

import math
from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

import numpy as np

from jaxmodels.errors import InputError, listing
from jaxmodels.explain import typed
from jaxmodels.model.classes import Classes, chance_name, class_key
from jaxmodels.model.lookup import matches

LIKELY = 0.5  # the probability that a required class must have

Direction = Literal["maximize", "minimize"]
Aim = Direction | float


class Outcome(NamedTuple):
    """That a target is any of some classes."""

    target: str
    labels: tuple[str, ...]


class Chances:
    def __init__(self, targets: Sequence[str], classes: Mapping[str, Classes]) -> None:
        self._classes = classes
        self.outcomes = {  # by their names; a goal for several classes adds one
            chance_name(name, label): Outcome(name, (label,)) for name, each in classes.items() for label in each.labels
        }
        spellings = {chance_name(each.target, class_key(each.labels[0])): name for name, each in self.outcomes.items()}
        self._meant = {short: name for short, name in spellings.items() if not matches(short, [*self.outcomes])}
        self.names = list(dict.fromkeys([*targets, *self.outcomes, *self._meant]))  # that a user may type

    def meant(self, name: str) -> str:
        return self._meant.get(name, name)

    def directed(self, name: str, aim: Direction, value: object) -> tuple[str, Aim, float | None]:
        """The response, its aim, and what is enough. A grade alone stands for its highest, or its lowest."""
        if name not in self._classes:
            return self.meant(name), aim, None if value is None else typed.number(value, name)
        if value is not None:
            return self._chance_of(name, value), aim, None
        labels = self._classes[name].labels
        if not self._classes[name].graded:
            raise InputError(
                f"{name!r} is a class, so say which, as in --{aim} {f'{name}=CLASS'!r}. It has {self._listed(name)}."
            )
        return chance_name(name, labels[-1 if aim == "maximize" else 0]), "maximize", None

    def hitting(self, name: str, value: object) -> tuple[str, Aim]:
        if name in self._classes:
            return self._chance_of(name, value), "maximize"
        return self.meant(name), typed.number(value, name)

    def required(self, name: str, value: object) -> tuple[str, tuple[float, float]]:
        if name in self._classes:
            chance = self._chance_of(name, value)
            self._refuse_a_middle_grade(chance)
            return chance, (LIKELY, math.inf)
        low, high = typed.span(value, name)
        if self.meant(name) in self.outcomes and (low > 1 or 1 < high < math.inf):
            raise InputError(f"{name!r} is a probability, so its limits lie between 0 and 1, as in 0.8 for 80%.")
        return self.meant(name), (low, high)

    def _refuse_a_middle_grade(self, chance: str) -> None:
        """To require V1 of a material that reaches V0 would be to make it worse."""
        name, (label, *others) = self.outcomes[chance]
        classes = self._classes[name]
        if classes.graded and not others and label in classes.labels[1:-1]:
            higher = ",".join(classes.labels[classes.labels.index(label) :])
            raise InputError(
                f"{label!r} lies between other grades. For it or a higher one, write {f'{name}={higher}'!r}; for it "
                f"alone, {f'{chance}={LIKELY}:'!r}."
            )

    def _chance_of(self, name: str, wanted: object) -> str:
        """`wanted` is a label, or several."""
        classes = self._classes[name]
        asked = [str(each) for each in wanted] if isinstance(wanted, list | tuple) else [str(wanted)]
        if np.isnan(classes.places(np.array(asked, object))).any():
            asked = ",".join(asked).split(",")
        places = classes.places(np.array(asked, object))
        if np.isnan(places).any():
            raise InputError(
                f"No row of {name!r} is {asked[np.isnan(places).argmax()]!r}. Name one of {self._listed(name)}, or "
                f"give a limit to a probability, as in {chance_name(name, classes.labels[-1]) + '=0.8:'!r}."
            )
        labels = tuple(classes.named(np.unique(places)))
        self.outcomes[chance_name(name, *labels)] = Outcome(name, labels)
        return chance_name(name, *labels)

    def _listed(self, name: str) -> str:
        return listing(map(repr, self._classes[name].labels), most=20)
