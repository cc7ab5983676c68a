"""Where each real weight of an architecture sits in a padded frame that many architectures share.

A network's weights are one flat vector, in an order that does not depend on the frame. Each joins a source unit
(the constant 1, an input or a hidden unit) to a sink unit (a hidden unit or an output). The frame's own kernels and
biases lie end to end in one vector of cells, so that an optimiser's update is one operation.
"""

from __future__ import annotations

from functools import lru_cache
from itertools import accumulate, pairwise
from typing import Literal, NamedTuple

import numpy as np
from jaxtyping import Bool, Float, Int

from jaxmodels.arrays import NumpyOrJax, round_up
from jaxmodels.nets.architecture import Architecture, Transfer


class Gains(NamedTuple):
    """height·tanh(steepness·z) + offset + slope·z, so that the transfer function is data and adds no programs."""

    height: float = 0
    steepness: float = 0
    offset: float = 0
    slope: float = 0
    bend: float = 0  # steepness / height, for the derivative


GAINS: dict[Transfer, Gains] = {
    "tanh": Gains(height=1, steepness=1, bend=1),
    "sigmoid": Gains(height=0.5, steepness=0.5, offset=0.5, bend=1),
    "bias": Gains(slope=1),
    "relu": Gains(),  # unused: it has frames of its own
}
CONSTANT_SOURCE = 0  # a weight from it is a bias

# The sizes that frames are padded to. More of them would waste less work, but each is a program to compile.
WIDEST_SHARED = 20  # the grid's widest layer
DEEPEST_SHARED = 2
WIDTHS = (12, 16, WIDEST_SHARED)  # XLA's products are slower at other than multiples of 4
WIDTHS_FOR_ONE_LAYER = (12, WIDEST_SHARED)  # too quick to repay a third program
FEW_ROWS = 256
WEIGHT_SLOTS = (128, 256, 352, 464, 608, 832)
WEIGHT_SLOTS_FOR_FEW_ROWS = (128, 464, 832)  # padding is cheap there, and compiling is not
SLOTS_MULTIPLE = 256  # beyond those lists
INPUTS_MULTIPLE = 12

# A random start's spread, in units of 1/√(fan-in). The sigmoid is flatter than tanh, so it needs larger weights.
HIDDEN_SPREAD: dict[Transfer, float] = {"tanh": 1.0, "sigmoid": 2.0, "bias": 0.5, "relu": 1.0}
OUTPUT_SPREAD = 0.5


class Block(NamedTuple):
    """A kernel or a bias: the links from some sources to some sinks."""

    sinks: slice
    sources: slice

    @property
    def shape(self) -> tuple[int, int]:
        return self.sinks.stop - self.sinks.start, self.sources.stop - self.sources.start

    @property
    def size(self) -> int:
        return self.shape[0] * self.shape[1]


class Frame(NamedTuple):
    """The static shape of one compiled program."""

    inputs: int
    widths: tuple[int, ...]
    outputs: int
    slots: int  # length of the flat weight vector, padding included
    units: Literal["smooth", "relu", "linear"]  # smooth ones take their shape from `Gains`
    sigmoid_output: bool

    @property
    def sources(self) -> tuple[slice, ...]:
        """Source units by layer, inputs first. Source 0 is the constant."""
        return _side_by_side((self.inputs, *self.widths), first=CONSTANT_SOURCE + 1)

    @property
    def sinks(self) -> tuple[slice, ...]:
        """Sink units by layer, outputs last."""
        return _side_by_side((*self.widths, self.outputs), first=0)

    @property
    def padding_sink(self) -> int:
        """One more sink after the outputs, where the slots that hold no real weight lead."""
        return sum(self.widths) + self.outputs

    @property
    def blocks(self) -> dict[str, Block]:
        """By name, in the order of their cells."""
        return _blocks(self)

    @property
    def cells(self) -> int:
        return sum(block.size for block in self.blocks.values())


@lru_cache(maxsize=4096)
def _blocks(frame: Frame) -> dict[str, Block]:
    """The constant is read as one more input, which spares the first layer and the output their own biases."""
    *hidden, output = frame.sinks
    inputs, *others = frame.sources
    read = [slice(CONSTANT_SOURCE, inputs.stop), *others]
    blocks = {f"output_{index}": Block(output, source) for index, source in enumerate(read)}
    for index, sink in enumerate(hidden):
        blocks[f"kernel_{index}"] = Block(sink, read[index])
        if index:
            blocks[f"bias_{index}"] = Block(sink, slice(CONSTANT_SOURCE, CONSTANT_SOURCE + 1))
    return blocks


class Wiring(NamedTuple):
    """One architecture within a frame."""

    source: Int[NumpyOrJax, " slots"]
    sink: Int[NumpyOrJax, " slots"]
    cell: Int[NumpyOrJax, " slots"]  # one past the last for padding
    slot: Int[NumpyOrJax, " cells"]  # the other way round; one past the last for a cell that holds no weight
    gains: Float[NumpyOrJax, "5"]  # in the order of `Gains`


@lru_cache(maxsize=4096)
def exact_frame(architecture: Architecture, inputs: int, outputs: int) -> Frame:
    """The frame with no padding."""
    return Frame(
        inputs=inputs,
        widths=architecture.widths,
        outputs=outputs,
        slots=architecture.weights(inputs, outputs),
        units="relu" if architecture.transfer == "relu" else "smooth",
        sigmoid_output=architecture.sigmoid_output,
    )


def shared_frame(architecture: Architecture, inputs: int, outputs: int, rows: int, second_order: bool) -> Frame:
    """The padded frame to train in. No other architecture affects it, so results do not depend on the batch."""
    frame = exact_frame(architecture, inputs, outputs)
    is_modular = len(architecture.branches) > 1
    if not is_modular or len(frame.widths) > DEEPEST_SHARED or max(frame.widths) > WIDEST_SHARED:
        return frame
    if second_order:
        return _padded_by_weights(frame, rows)
    if architecture.transfer == "bias":  # so quick that one frame does for all
        return _fully_linked(frame, (WIDEST_SHARED,) * DEEPEST_SHARED)._replace(units="linear")
    return _padded_by_width(frame)


def _padded_by_weights(frame: Frame, rows: int) -> Frame:
    """A second-order trainer's cost lies in the number of weights, so only that separates the frames."""
    sizes: tuple[int, ...] = WEIGHT_SLOTS if rows > FEW_ROWS else WEIGHT_SLOTS_FOR_FEW_ROWS
    large_enough = [size for size in sizes if size >= frame.slots]
    return frame._replace(
        inputs=round_up(frame.inputs, INPUTS_MULTIPLE),
        widths=(WIDEST_SHARED,) * DEEPEST_SHARED,
        slots=min(large_enough, default=round_up(frame.slots, SLOTS_MULTIPLE)),
    )


def _padded_by_width(frame: Frame) -> Frame:
    depth = len(frame.widths)
    sizes: tuple[int, ...] = WIDTHS if depth > 1 else WIDTHS_FOR_ONE_LAYER
    width = min(size for size in sizes if size >= max(frame.widths))
    return _fully_linked(frame, (width,) * depth)


def _fully_linked(frame: Frame, widths: tuple[int, ...]) -> Frame:
    widened = frame._replace(widths=widths)
    return widened._replace(slots=widened.cells)


@lru_cache(maxsize=4096)
def wire(architecture: Architecture, inputs: int, frame: Frame) -> Wiring:
    """Place an architecture that has `inputs` real inputs in a frame."""
    real_sink, real_source = np.nonzero(_links(architecture, inputs, frame))
    real_cell = _cell_numbers(frame)[real_sink, real_source]
    slot = np.full(frame.cells, frame.slots, np.int32)
    slot[real_cell] = np.arange(len(real_cell))

    def filled(real: np.ndarray, padding: int) -> np.ndarray:
        return np.concatenate([real, np.full(frame.slots - len(real), padding)], dtype=np.int32)

    return Wiring(
        source=filled(real_source, CONSTANT_SOURCE),
        sink=filled(real_sink, frame.padding_sink),
        cell=filled(real_cell, frame.cells),
        slot=slot,
        gains=np.array(GAINS[architecture.transfer], np.float32),
    )


@lru_cache(maxsize=4096)
def _cell_numbers(frame: Frame) -> Int[np.ndarray, "sinks sources"]:
    numbers = np.zeros((frame.sinks[-1].stop, frame.sources[-1].stop), np.int32)
    first = 0
    for block in frame.blocks.values():
        numbers[block] = np.arange(first, first + block.size).reshape(block.shape)
        first += block.size
    return numbers


@lru_cache(maxsize=4096)
def _links(architecture: Architecture, inputs: int, frame: Frame) -> Bool[np.ndarray, "sinks sources"]:
    """Whether a real weight joins the two."""
    *hidden_sinks, outputs = frame.sinks
    input_sources, *hidden_sources = frame.sources
    real_inputs = slice(input_sources.start, input_sources.start + inputs)
    linked = np.zeros((outputs.stop, hidden_sources[-1].stop), bool)
    linked[outputs, CONSTANT_SOURCE] = True
    linked[outputs, real_inputs] = architecture.skip

    taken = [0] * len(frame.widths)  # each layer's units that earlier branches occupy
    for branch in architecture.branches:
        feeding = real_inputs
        for layer, units in enumerate(branch):
            first_sink = hidden_sinks[layer].start + taken[layer]
            first_source = hidden_sources[layer].start + taken[layer]
            as_sinks = slice(first_sink, first_sink + units)
            as_sources = slice(first_source, first_source + units)
            linked[as_sinks, CONSTANT_SOURCE] = True
            linked[as_sinks, feeding] = True
            linked[outputs, as_sources] = architecture.skip or layer == len(branch) - 1
            feeding = as_sources
            taken[layer] += units
    return linked


@lru_cache(maxsize=4096)
def starting_spread(architecture: Architecture, inputs: int, outputs: int) -> np.ndarray:
    """The standard deviation of each weight at a random start: about 1/√(fan-in), and smaller into the output."""
    frame = exact_frame(architecture, inputs, outputs)
    sink, source = np.nonzero(_links(architecture, inputs, frame))
    into_hidden = sink < frame.sinks[-1].start
    fan_in = np.bincount(sink)[sink]
    spread: np.ndarray = np.where(into_hidden, HIDDEN_SPREAD[architecture.transfer], OUTPUT_SPREAD) / np.sqrt(fan_in)
    if frame.units == "relu":
        spread[source == CONSTANT_SOURCE] = 0
    return spread


def connection_matrices(
    architecture: Architecture, inputs: int, outputs: int, weights: Float[np.ndarray, "*starts longest"]
) -> Float[np.ndarray, "*starts sinks sources"]:
    """Flat weights in the exact frame."""
    frame = exact_frame(architecture, inputs, outputs)
    matrices = np.zeros((*weights.shape[:-1], frame.sinks[-1].stop, frame.sources[-1].stop))
    matrices[..., _links(architecture, inputs, frame)] = weights[..., : frame.slots]
    return matrices


@lru_cache(maxsize=4096)
def _side_by_side(sizes: tuple[int, ...], first: int) -> tuple[slice, ...]:
    edges = accumulate(sizes, initial=first)
    return tuple(slice(start, stop) for start, stop in pairwise(edges))
