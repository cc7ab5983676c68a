"""The labels of a target that is a class or a grade."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from jaxmodels.names import loose


@dataclass(frozen=True)
class Classes:
    labels: tuple[str, ...]
    graded: bool = False  # they run from the lowest to the highest

    def places(self, labels: np.ndarray) -> np.ndarray:
        """Each label's place among these; NaN for a gap or an unknown one."""
        known = {class_key(label): place for place, label in enumerate(self.labels)}
        found = {label: known.get(class_key(label), np.nan) for label in set(labels) if isinstance(label, str)}
        return np.array([found.get(label, np.nan) for label in labels], float)

    def named(self, places: np.ndarray) -> np.ndarray:
        """The reverse, with None for a gap."""
        labels = np.array([*self.labels, None], object)
        return np.asarray(labels[np.nan_to_num(places, nan=-1).astype(int)])

    def indicator(self, wanted: Sequence[str], labels: np.ndarray) -> np.ndarray:
        """Whether each label is one of the `wanted`: 1 or 0, or NaN for a gap."""
        places = self.places(labels)
        return np.where(np.isnan(places), np.nan, np.isin(places, list(map(self.labels.index, wanted))))


def class_key(label: str) -> str:
    """The same for the ways to write one class, such as V-0 and v0."""
    return re.sub(r"(?<=[a-z])[-‐–](?=\d)", "", loose(label))


def chance_name(target: str, *labels: str) -> str:
    """Of the column that holds the probability of a class, or of any of several."""
    return f"{target}_p_{'_or_'.join(labels)}"
