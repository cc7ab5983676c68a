"""One Levenberg-Marquardt iteration of one network, on one core, against torch-levenberg-marquardt.

The peer gets the fastest of its three solvers. Ours includes Bayesian regularisation, which the peer lacks.
"""

import os
import subprocess
import sys
import time
from itertools import pairwise

import numpy as np

SIZES = ((81, 5, (7, 7)), (885, 3, (4, 4)), (900, 8, (10, 10)))
ITERATIONS = 50


def ours(x, y, hidden) -> float:
    import jaxmodels as jm

    population = jm.init_population(0, jm.plain(hidden), x.shape[1])
    times = []
    for _ in range(6):
        began = time.perf_counter()
        _, history = jm.train(population, x, y, jm.levenberg_marquardt(), ITERATIONS)
        times.append((time.perf_counter() - began) / history.epochs.sum())
    return min(times)


def peer(x, y, hidden, solver) -> float:
    import torch
    import torch_levenberg_marquardt as tlm

    torch.set_num_threads(1)
    torch.manual_seed(0)
    layers = [part for sizes in pairwise((x.shape[1], *hidden)) for part in (torch.nn.Linear(*sizes), torch.nn.Tanh())]
    model = torch.nn.Sequential(*layers, torch.nn.Linear(hidden[-1], 1))
    module = tlm.training.LevenbergMarquardtModule(model, tlm.loss.MSELoss(), solve_method=solver)
    inputs, targets, times = torch.tensor(x), torch.tensor(y[:, None]), []
    for _ in range(ITERATIONS):
        began = time.perf_counter()
        module.training_step(inputs, targets)
        times.append(time.perf_counter() - began)
    return float(np.mean(times[3:]))


def main() -> None:
    one_thread = dict.fromkeys(("NPROC", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1")
    subprocess.run([sys.executable, "-m", "benchmarks.lm"], env=os.environ | one_thread, check=False)


if __name__ == "__main__":
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    for rows, inputs, hidden in SIZES:
        rng = np.random.default_rng(0)
        x = rng.standard_normal((rows, inputs), np.float32)
        y = np.sin(x[:, 0] * x[:, 1]) + x[:, 2] + 0.1 * rng.standard_normal(rows, np.float32)
        own, other = ours(x, y, hidden), min(peer(x, y, hidden, solver) for solver in ("qr", "cholesky", "solve"))
        shape = "-".join(map(str, (inputs, *hidden, 1)))
        print(
            f"{rows:4} rows, {shape:10} jaxmodels {own * 1e6:5.0f} µs, torch {other * 1e6:5.0f} µs: {other / own:.1f}×"
        )
