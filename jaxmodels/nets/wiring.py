"""Where each real weight of an architecture sits in a padded frame that many architectures share.

A network's weights are one flat vector, in an order that does not depend on the frame. Each joins a source unit
(the constant 1, an input or a hidden unit) to a sink unit (a hidden unit or an output).
"""

from functools import lru_cache
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

import numpy as np

from jaxmodels.nets.architecture import Architecture

# a·tanh(b·z) + c + d·z, so that the transfer function is data and adds no programs
GAINS = {"tanh": (1, 1, 0, 0), "sigmoid": (0.5, 0.5, 0.5, 0), "bias": (0, 0, 0, 1), "relu": (0, 0, 0, 0)}
GRID_WIDTHS = (12, 16, 20)
WEIGHT_SLOTS = (128, 256, 352, 464, 608, 832)
FEW_ROWS = 256
WEIGHT_SLOTS_FOR_FEW_ROWS = (128, 464, 832)  # padding is cheap there, and compiling is not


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
        return [slice(*ends) for ends in pairwise(accumulate((1, self.inputs, *self.widths)))]

    @property
    def sinks(self) -> list[slice]:
        """Sink units by layer, outputs last. One more sink after them takes the padding."""
        return [slice(*ends) for ends in pairwise(accumulate((0, *self.widths, self.outputs)))]


class Wiring(NamedTuple):
    """One architecture within a frame."""

    source: Any  # (slots,)
    sink: Any  # (slots,)
    gains: Any  # (4,)


@lru_cache(maxsize=4096)
def exact_frame(architecture: Architecture, inputs: int, outputs: int) -> Frame:
    """The frame with no padding."""
    slots = architecture.weights(inputs, outputs)
    return Frame(
        inputs, architecture.widths, outputs, slots, architecture.transfer == "relu", architecture.sigmoid_output
    )


def shared_frame(architecture: Architecture, inputs: int, outputs: int, rows: int, second_order: bool) -> Frame:
    """The padded frame to train in. No other architecture affects it, so results do not depend on the batch."""
    frame = exact_frame(architecture, inputs, outputs)
    if len(architecture.branches) == 1 or len(frame.widths) > 2 or max(frame.widths) > GRID_WIDTHS[-1]:
        return frame
    if second_order:  # the cost lies in the number of weights, so only that separates the frames
        ladder: tuple[int, ...] = WEIGHT_SLOTS if rows > FEW_ROWS else WEIGHT_SLOTS_FOR_FEW_ROWS
        slots = next((size for size in ladder if size >= frame.slots), -(-frame.slots // 256) * 256)
        return frame._replace(inputs=-(-inputs // 12) * 12, widths=(GRID_WIDTHS[-1],) * 2, slots=slots)
    # One layer is too quick to repay a third program.
    ladder = GRID_WIDTHS if len(frame.widths) > 1 else GRID_WIDTHS[::2]
    widths = (next(width for width in ladder if width >= max(frame.widths)),) * len(frame.widths)
    return frame._replace(widths=widths, slots=Architecture((widths,), skip=True).weights(inputs, outputs))


@lru_cache(maxsize=4096)
def wire(architecture: Architecture, inputs: int, frame: Frame) -> Wiring:
    """Place an architecture that has `inputs` real inputs in a frame."""
    sources, sinks = frame.sources, frame.sinks
    linked = np.zeros((sinks[-1].stop, sources[-1].stop), bool)
    real_inputs = slice(1, 1 + inputs)
    used = [0] * len(frame.widths)
    for branch in architecture.branches:
        feeding = real_inputs
        for layer, units in enumerate(branch):
            first_sink, first_source = sinks[layer].start + used[layer], sources[layer + 1].start + used[layer]
            linked[first_sink : first_sink + units, 0] = linked[first_sink : first_sink + units, feeding] = True
            feeding = slice(first_source, first_source + units)
            linked[sinks[-1], feeding] = architecture.skip or layer == len(branch) - 1
            used[layer] += units
    linked[sinks[-1], 0] = True
    linked[sinks[-1], real_inputs] = architecture.skip
    sink, source = np.nonzero(linked)
    padding = (0, frame.slots - len(sink))
    return Wiring(
        np.pad(source, padding).astype(np.int32),
        np.pad(sink, padding, constant_values=sinks[-1].stop).astype(np.int32),
        np.array(GAINS[architecture.transfer], np.float32),
    )


def starting_spread(architecture: Architecture, inputs: int, outputs: int) -> np.ndarray:
    """The standard deviation of each weight at a random start: about 1/√(fan-in), and smaller into the output."""
    frame = exact_frame(architecture, inputs, outputs)
    source, sink, _ = wire(architecture, inputs, frame)
    gain = {"tanh": 1.0, "sigmoid": 2.0, "bias": 0.5, "relu": 1.0}[architecture.transfer]
    spread = np.where(sink < frame.sinks[-1].start, gain, 0.5) / np.sqrt(np.bincount(sink)[sink])
    return np.asarray(np.where((source == 0) & frame.relu, 0, spread))


def connection_matrix(architecture: Architecture, inputs: int, outputs: int, weights: np.ndarray) -> np.ndarray:
    """Flat weights as the (sinks, sources) matrix of the exact frame."""
    frame = exact_frame(architecture, inputs, outputs)
    source, sink, _ = wire(architecture, inputs, frame)
    matrix = np.zeros((frame.sinks[-1].stop, frame.sources[-1].stop))
    matrix[sink, source] = weights[: frame.slots]
    return matrix
