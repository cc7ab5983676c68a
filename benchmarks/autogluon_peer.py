# /// script
# requires-python = ">=3.11"
# dependencies = ["autogluon.tabular[lightgbm,catboost,xgboost]==1.6.3", "torch"]
# ///
"""Fit AutoGluon to a folder's known.csv, and predict its new.csv. It needs pandas 2, so uv runs this file apart."""

import sys
from pathlib import Path

import pandas as pd
from autogluon.tabular import TabularPredictor

folder = Path(sys.argv[1])
known = pd.read_csv(folder / "known.csv")
predictor = TabularPredictor(known.columns[-1], problem_type="regression", path=folder / "models", verbosity=0)
predictor.fit(
    known,
    time_limit=60,
    num_cpus=1,
    num_bag_folds=5,
    num_stack_levels=0,
    excluded_model_types=["FASTAI"],
    ag_args_ensemble={"fold_fitting_strategy": "sequential_local"},  # or it would start Ray
)
predictor.predict(pd.read_csv(folder / "new.csv")).to_csv(folder / "predicted.csv", index=False)
