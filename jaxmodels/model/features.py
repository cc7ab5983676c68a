"""Inputs that are worked out from one row alone, named so that `predict` can work them out again."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Derived:
    kind: str  # a key of `search.features.MAKERS`
    column: str  # of SMILES

    def name_of(self, feature: str) -> str:
        return f"{self.column}.{feature}"
