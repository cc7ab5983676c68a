"""On a GPU: the grid with 32 starts × 1,000 epochs against one padded PyTorch population, and the default sweep."""

import shutil
import time

import numpy as np

import jaxmodels as jm
from benchmarks.common import standardised, time_sweep
from benchmarks.grid import EPOCHS, OPTIONS, TRAINING_ROWS, table
from jaxmodels.nets.wiring import Frame, wire

STARTS, WIDTH = 32, 20


def torch_seconds(x, y, device="cuda", starts=STARTS, epochs=EPOCHS) -> tuple[float, float]:
    """Compiling and training: every network padded to 20-20 and masked, with `bmm`, under `torch.compile`."""
    import torch

    frame = Frame(x.shape[1], (WIDTH, WIDTH), 1, slots=1024, units="smooth", sigmoid_output=False)
    wirings = [wire(architecture, frame.inputs, frame) for architecture in jm.mff_grid()]
    linked = np.zeros((len(wirings), frame.sinks[-1].stop + 1, frame.sources[-1].stop), np.float32)
    for matrix, wiring in zip(linked, wirings, strict=True):
        matrix[wiring.sink, wiring.source] = 1

    def spread(array):
        return torch.tensor(array, device=device).repeat_interleave(starts, dim=0)

    first, second, output = frame.sinks
    blocks = [(first, frame.sources[0]), (second, frame.sources[1]), (output, slice(1, None))]
    masks = [spread(linked[:, sink, part]) for sink, source in blocks for part in (source, slice(0, 1))]
    a, b, c, d, _ = spread(np.stack([wiring.gains for wiring in wirings])).T[:, :, None, None]
    inputs, targets = torch.tensor(x.T, device=device).expand(len(a), -1, -1), torch.tensor(y, device=device)

    def loss(params):
        w1, b1, w2, b2, w3, b3 = (param * mask for param, mask in zip(params, masks, strict=True))
        layers = [inputs]
        for kernel, bias in ((w1, b1), (w2, b2)):
            z = torch.baddbmm(bias, kernel, layers[-1])
            layers.append(a * torch.tanh(b * z) + c + d * z)
        return ((torch.baddbmm(b3, w3, torch.cat(layers, dim=1)) - targets) ** 2).mean(dim=(1, 2)).sum()

    @torch.compile
    def step(params, speeds):
        speeds = [0.7 * speed + slope for speed, slope in zip(speeds, torch.func.grad(loss)(params), strict=True)]
        return [param - 0.03 * speed for param, speed in zip(params, speeds, strict=True)], speeds

    state, times = ([0.2 * torch.randn_like(mask) for mask in masks], [torch.zeros_like(mask) for mask in masks]), []
    for count in (2, epochs):
        began = time.perf_counter()
        for _ in range(count):
            state = step(*state)
        state[0][0].sum().item()
        times.append(time.perf_counter() - began)
    return times[0], times[1]


def main() -> None:
    if not shutil.which("nvidia-smi"):
        return print("Skipped: there is no NVIDIA GPU.")
    ours = time_sweep(table(), f"{OPTIONS} --starts {STARTS} --device gpu", cold=True)
    training = ours.summary["train_seconds"]
    print(f"jaxmodels on {ours.summary['device']}: {ours.seconds:.1f} s cold, of which training {training:.2f} s")
    for device in ("gpu", "cpu"):
        default = time_sweep(table(), f"--learners nets,gp,linear,quadratic --device {device}")
        scores = next(iter(default.summary["scores"].values()))
        print(f"default sweep without trees, {device}: {default.seconds:.1f} s, RMSE {scores['rmse']:.4g}")
    compiling, theirs = torch_seconds(*standardised(table()[:TRAINING_ROWS]))
    print(f"PyTorch: {compiling:.1f} s compiling, {theirs:.2f} s training: {theirs / training:.1f}×")
