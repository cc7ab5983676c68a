# /// script
# requires-python = ">=3.11"
# dependencies = ["botorch"]
# ///
"""BoTorch's default process and qLogEI on one pool, in an environment of its own. It prints the rows that it chose."""

import json
import sys
import warnings

import numpy as np
import torch
from botorch import fit_gpytorch_mll
from botorch.acquisition import qLogExpectedImprovement
from botorch.models import SingleTaskGP
from botorch.sampling import SobolQMCNormalSampler
from gpytorch.mlls import ExactMarginalLogLikelihood

warnings.simplefilter("ignore")
torch.set_num_threads(1)
torch.manual_seed(0)
pool = np.load(sys.argv[1])
x, y, campaigns = torch.tensor(pool["x"]), torch.tensor(pool["y"])[:, None], pool["starts"].tolist()
for rows in campaigns:
    while len(rows) < pool["runs"]:
        model = SingleTaskGP(x[rows], y[rows])
        fit_gpytorch_mll(ExactMarginalLogLikelihood(model.likelihood, model))
        gain = qLogExpectedImprovement(model, y[rows].max(), SobolQMCNormalSampler(torch.Size([128])))
        for _ in range(pool["batch"]):
            with torch.no_grad():
                worth = gain(x[:, None])
            worth[rows] = -torch.inf
            rows.append(int(worth.argmax()))
            gain.set_X_pending(x[rows[len(model.train_targets) :]])
print(json.dumps(campaigns))
