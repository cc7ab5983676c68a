"""Inputs that are worked out from other columns of the same row, recorded so that `predict` can do it again."""

from collections.abc import Iterable
from dataclasses import dataclass

MOLECULAR_KINDS = ("descriptors", "dft", "combustion")


@dataclass(frozen=True)
class Derived:
    kind: str  # one of `MOLECULAR_KINDS`, or a key of `features.formulas.FORMULAS`
    columns: tuple[str, ...]  # one column of SMILES, or the operands of a formula

    @property
    def is_molecular(self) -> bool:
        return self.kind in MOLECULAR_KINDS


def molecule_columns(derived: Iterable[Derived]) -> list[str]:
    """The columns of SMILES that these inputs come from."""
    return list(dict.fromkeys(each.columns[0] for each in derived if each.is_molecular))


def feature_name(molecule_column: str, feature: str) -> str:
    return f"{molecule_column}.{feature}"


def is_feature_of(name: str, molecule_column: str) -> bool:
    return name.startswith(feature_name(molecule_column, ""))
