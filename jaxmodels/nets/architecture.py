"""An architecture is data: a frozen, hashable record."""

import zlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise, product
from typing import Literal, get_args

from jaxmodels.errors import InputError

Transfer = Literal["tanh", "sigmoid", "bias", "relu"]
Topology = Literal["I", "II"]


@dataclass(frozen=True)
class Architecture:
    """Parallel branches of hidden layers that all see the inputs, never each other, and meet at the output.

    branches: for each branch, the units in each hidden layer.
    transfer: tanh, sigmoid, relu, or bias, which is linear.
    skip: link the inputs and every hidden layer straight to the output.
    sigmoid_output: squash the output to between 0 and 1.
    """

    branches: tuple[tuple[int, ...], ...]
    transfer: Transfer = "tanh"
    skip: bool = False
    sigmoid_output: bool = False

    def __post_init__(self) -> None:
        depths = {len(branch) for branch in self.branches}
        has_empty_layer = any(min(branch, default=0) < 1 for branch in self.branches)
        if len(depths) != 1 or has_empty_layer:
            raise InputError(f"Branches need the same number of layers, each of 1 unit or more, not {self.branches}.")
        if self.transfer not in get_args(Transfer):
            raise InputError(f"The transfer function is one of {', '.join(get_args(Transfer))}, not {self.transfer!r}.")

    @property
    def widths(self) -> tuple[int, ...]:
        """Units in each hidden layer, over all branches."""
        return tuple(sum(layer) for layer in zip(*self.branches, strict=True))

    @property
    def identity(self) -> int:
        """A number that is the same in every process, from which random starts are drawn."""
        return zlib.crc32(repr((self.branches, self.transfer, self.skip)).encode())

    @property
    def levels(self) -> dict[str, int | str]:
        """Its place in the grid, by the names of `mff`'s arguments. A plain network has only some of them."""
        levels: dict[str, int | str] = {"layers": len(self.widths)}
        if len(self.branches) == 2:
            upper, lower = self.branches
            levels |= {"upper": upper[0], "lower": lower[0], "topology": "II" if self.skip else "I"}
        return levels | {"transfer": self.transfer}

    def weights(self, inputs: int, outputs: int = 1) -> int:
        """The number of real weights and biases."""
        hidden = 0
        for branch in self.branches:
            hidden += sum((fan_in + 1) * units for fan_in, units in pairwise((inputs, *branch)))
        seen_by_output = inputs + sum(self.widths) if self.skip else self.widths[-1]
        return hidden + (seen_by_output + 1) * outputs

    def simplest_equivalent(self) -> "Architecture":
        """The one MFF network that stands for all those that express the same single-output functions."""
        if len(self.branches) != 2:
            return self
        if self.transfer == "bias":  # linear, whatever its size
            return mff(layers=1, upper=2, lower=2, topology="I", transfer="bias")
        if len(self.widths) == 1:  # only the total number of units matters
            lower = self.widths[0] // 2
            upper = self.widths[0] - lower
            return replace(self, branches=((upper,), (lower,)))
        return replace(self, branches=tuple(sorted(self.branches, reverse=True)))

    def __str__(self) -> str:
        if len(self.branches) != 2:
            branches = ["-".join(map(str, branch)) for branch in self.branches]
            return f"{' | '.join(branches)} {self.transfer}"
        return "{layers}×({upper}/{lower}) {transfer} {topology}".format_map(self.levels)


def mff(layers: int, upper: int, lower: int, topology: Topology = "I", transfer: Transfer = "tanh") -> Architecture:
    """A modular feed-forward network: two branches of `layers` hidden layers, `upper` and `lower` units wide.

    topology: I, or II, which adds direct links to the output.
    transfer: tanh, sigmoid, relu, or bias, which is linear.
    """
    if topology not in get_args(Topology):
        raise InputError(f"The topology is I or II, not {topology!r}.")
    return Architecture(((upper,) * layers, (lower,) * layers), transfer, skip=topology == "II")


def plain(hidden: Sequence[int], transfer: Transfer = "tanh", *, sigmoid_output: bool = False) -> Architecture:
    """A fully connected network with `hidden` layers of these widths.

    transfer: tanh, sigmoid, relu, or bias, which is linear.
    sigmoid_output: squash the output to between 0 and 1.
    """
    return Architecture((tuple(hidden),), transfer, sigmoid_output=sigmoid_output)


def mff_grid(
    layers: Iterable[int] = (1, 2),
    upper: Iterable[int] = range(2, 11),
    lower: Iterable[int] = range(2, 11),
    topology: Iterable[Topology] = ("I", "II"),
    transfer: Iterable[Transfer] = ("tanh", "sigmoid", "bias"),
) -> tuple[Architecture, ...]:
    """An `mff` for each combination of `layers`, `upper`, `lower`, `topology` and `transfer`: by default, 972."""
    return tuple(mff(*levels) for levels in product(layers, upper, lower, topology, transfer))
