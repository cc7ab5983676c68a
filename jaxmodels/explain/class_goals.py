"""A goal for a class, as one for its probability. Goals for numbers pass through."""

import math
from collections.abc import Mapping, Sequence
from typing import Literal

import numpy as np

from jaxmodels.errors import InputError, listing
from jaxmodels.explain import typed
from jaxmodels.model.classes import Classes, chance_name

LIKELY = 0.5  # the probability that a required class must have

Direction = Literal["maximize", "minimize"]
Aim = Direction | float


class Chances:
    def __init__(self, targets: Sequence[str], classes: Mapping[str, Classes]) -> None:
        self._classes = classes
        self.owners = {chance_name(name, label): name for name, each in classes.items() for label in each.labels}
        self.names = list(dict.fromkeys([*targets, *self.owners]))  # that a user may type

    def directed(self, name: str, aim: Direction, value: object) -> tuple[str, Aim, float | None]:
        """The response, its aim, and what is enough. A grade alone stands for its highest, or its lowest."""
        if name not in self._classes:
            return name, aim, None if value is None else typed.number(value, name)
        if value is not None:
            return self._chance_of(name, value), aim, None
        labels = self._classes[name].labels
        if not self._classes[name].graded:
            raise InputError(f"{name!r} is a class, so say which: --{aim} {f'{name}={labels[-1]}'!r}.")
        return chance_name(name, labels[-1 if aim == "maximize" else 0]), "maximize", None

    def hitting(self, name: str, value: object) -> tuple[str, Aim]:
        if name in self._classes:
            return self._chance_of(name, value), "maximize"
        return name, typed.number(value, name)

    def required(self, name: str, value: object) -> tuple[str, tuple[float, float]]:
        if name in self._classes:
            return self._chance_of(name, value), (LIKELY, math.inf)
        return name, typed.span(value, name)

    def _chance_of(self, name: str, label: object) -> str:
        classes = self._classes[name]
        (found,) = classes.named(classes.places(np.array([str(label)], object)))
        if found is None:
            raise InputError(
                f"No row of {name!r} is {str(label)!r}. Name one of {listing(map(repr, classes.labels), 20)}, or give "
                f"a limit to a probability, as in {chance_name(name, classes.labels[-1]) + '=0.8:'!r}."
            )
        return chance_name(name, found)
