"""Where each real weight of an architecture sits in a padded frame that many architectures share.

A network's weights are one flat vector, in an order that does not depend on the frame. Each joins a source unit
(the constant 1, an input or a hidden unit) to a sink unit (a hidden unit or an output).
"""

import math
from functools import lru_cache
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np

from jaxmodels.arrays import NumpyOrJax
from jaxmodels.nets.architecture import Architecture, Transfer


class Gains(NamedTuple):
    """height·tanh(steepness·z) + offset + slope·z, so that the transfer function is data and adds no programs."""

    height: float = 0
    steepness: float = 0
    offset: float = 0
    slope: float = 0


GAINS: dict[Transfer, Gains] = {
    "tanh": Gains(height=1, steepness=1),
    "sigmoid": Gains(height=0.5, steepness=0.5, offset=0.5),
    "bias": Gains(slope=1),
    "relu": Gains(),  # unused: it has frames of its own
}
CONSTANT_SOURCE = 0  # a weight from it is a bias

# The sizes that frames are padded to. More of them would waste less work, but each is a program to compile.
WIDEST_SHARED = 20  # the grid's widest layer
DEEPEST_SHARED = 2
WIDTHS = (12, 16, WIDEST_SHARED)
WIDTHS_FOR_ONE_LAYER = (12, WIDEST_SHARED)  # too quick to repay a third program
FEW_ROWS = 256
WEIGHT_SLOTS = (128, 256, 352, 464, 608, 832)
WEIGHT_SLOTS_FOR_FEW_ROWS = (128, 464, 832)  # padding is cheap there, and compiling is not
SLOTS_MULTIPLE = 256  # beyond those lists
INPUTS_MULTIPLE = 12

# A random start's spread, in units of 1/√(fan-in). The sigmoid is flatter than tanh, so it needs larger weights.
HIDDEN_SPREAD: dict[Transfer, float] = {"tanh": 1.0, "sigmoid": 2.0, "bias": 0.5, "relu": 1.0}
OUTPUT_SPREAD = 0.5


class Frame(NamedTuple):
    """The static shape of one compiled program."""

    inputs: int
    widths: tuple[int, ...]
    outputs: int
    slots: int  # length of the flat weight vector, padding included
    relu: bool
    sigmoid_output: bool

    @property
    def sources(self) -> list[slice]:
        """Source units by layer, inputs first. Source 0 is the constant."""
        return _side_by_side((self.inputs, *self.widths), first=CONSTANT_SOURCE + 1)

    @property
    def sinks(self) -> list[slice]:
        """Sink units by layer, outputs last."""
        return _side_by_side((*self.widths, self.outputs), first=0)

    @property
    def padding_sink(self) -> int:
        """One more sink after the outputs, where the slots that hold no real weight lead."""
        return sum(self.widths) + self.outputs


class Wiring(NamedTuple):
    """One architecture within a frame."""

    source: NumpyOrJax  # (slots,)
    sink: NumpyOrJax  # (slots,)
    gains: NumpyOrJax  # (4,) in the order of `Gains`


def round_up(number: int, multiple: int) -> int:
    return math.ceil(number / multiple) * multiple


@lru_cache(maxsize=4096)
def exact_frame(architecture: Architecture, inputs: int, outputs: int) -> Frame:
    """The frame with no padding."""
    return Frame(
        inputs=inputs,
        widths=architecture.widths,
        outputs=outputs,
        slots=architecture.weights(inputs, outputs),
        relu=architecture.transfer == "relu",
        sigmoid_output=architecture.sigmoid_output,
    )


def shared_frame(architecture: Architecture, inputs: int, outputs: int, rows: int, second_order: bool) -> Frame:
    """The padded frame to train in. No other architecture affects it, so results do not depend on the batch."""
    frame = exact_frame(architecture, inputs, outputs)
    is_modular = len(architecture.branches) > 1
    if not is_modular or len(frame.widths) > DEEPEST_SHARED or max(frame.widths) > WIDEST_SHARED:
        return frame
    return _padded_by_weights(frame, rows) if second_order else _padded_by_width(frame)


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
    fully_linked = Architecture(((width,) * depth,), skip=True)
    return frame._replace(widths=fully_linked.widths, slots=fully_linked.weights(frame.inputs, frame.outputs))


@lru_cache(maxsize=4096)
def wire(architecture: Architecture, inputs: int, frame: Frame) -> Wiring:
    """Place an architecture that has `inputs` real inputs in a frame."""
    sink, source = np.nonzero(_links(architecture, inputs, frame))
    padding = (0, frame.slots - len(sink))
    return Wiring(
        source=np.pad(source, padding).astype(np.int32),
        sink=np.pad(sink, padding, constant_values=frame.padding_sink).astype(np.int32),
        gains=np.array(GAINS[architecture.transfer], np.float32),
    )


def _links(architecture: Architecture, inputs: int, frame: Frame) -> np.ndarray:
    """(sinks, sources): whether a real weight joins the two."""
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


def starting_spread(architecture: Architecture, inputs: int, outputs: int) -> np.ndarray:
    """The standard deviation of each weight at a random start: about 1/√(fan-in), and smaller into the output."""
    frame = exact_frame(architecture, inputs, outputs)
    source, sink, _ = wire(architecture, inputs, frame)
    into_hidden = sink < frame.sinks[-1].start
    fan_in = np.bincount(sink)[sink]
    spread: np.ndarray = np.where(into_hidden, HIDDEN_SPREAD[architecture.transfer], OUTPUT_SPREAD) / np.sqrt(fan_in)
    if frame.relu:
        spread[source == CONSTANT_SOURCE] = 0
    return spread


def connection_matrix(architecture: Architecture, inputs: int, outputs: int, weights: np.ndarray) -> np.ndarray:
    """Flat weights as the (sinks, sources) matrix of the exact frame."""
    frame = exact_frame(architecture, inputs, outputs)
    source, sink, _ = wire(architecture, inputs, frame)
    matrix = np.zeros((frame.sinks[-1].stop, frame.sources[-1].stop))
    matrix[sink, source] = weights[: frame.slots]
    return matrix


def _side_by_side(sizes: tuple[int, ...], first: int) -> list[slice]:
    edges = accumulate(sizes, initial=first)
    return [slice(start, stop) for start, stop in pairwise(edges)]
