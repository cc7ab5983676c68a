"""What an expert would fit instead. Each takes a data frame, with categories and gaps, and uses one core."""

import subprocess
import tempfile
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.stats import loguniform, randint, uniform
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import Matern, WhiteKernel
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import GridSearchCV, KFold, RandomizedSearchCV, StratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, PolynomialFeatures, StandardScaler
from uv import find_uv_bin
from xgboost import XGBRegressor

warnings.simplefilter("ignore")


class AutoGluon:
    """Five bagged folds of its default models but fastai's, in 60 s and with no stacking."""

    def fit(self, x, y):
        self.known = x.assign(**{y.name: y})
        return self

    def predict(self, x):
        with tempfile.TemporaryDirectory() as folder:
            self.known.to_csv(f"{folder}/known.csv", index=False)
            x.to_csv(f"{folder}/new.csv", index=False)
            script = Path(__file__).with_name("autogluon_peer.py")
            subprocess.run([find_uv_bin(), "run", "--quiet", "--script", script, folder], check=True)
            return pd.read_csv(f"{folder}/predicted.csv").iloc[:, 0].to_numpy()


class CatBoost:
    def fit(self, x, y):
        from catboost import CatBoostRegressor

        categories = list(x.select_dtypes(exclude="number"))
        model = CatBoostRegressor(cat_features=categories, thread_count=1, silent=True, allow_writing_files=False)
        return model.fit(x, y)


class GaussianProcess:
    """Matérn 5/2, with a length for each input."""

    def fit(self, x, y):
        kernel = 1.0 * Matern(np.ones(_coding().fit_transform(x).shape[1]), nu=2.5) + WhiteKernel(0.01)
        return make_pipeline(_coding(), GaussianProcessRegressor(kernel, normalize_y=True)).fit(x, y)


def tuned_xgboost():
    space = {
        "max_depth": randint(2, 9),
        "learning_rate": loguniform(0.02, 0.3),
        "subsample": uniform(0.5, 0.5),
        "colsample_bytree": uniform(0.5, 0.5),
        "min_child_weight": randint(1, 8),
    }
    tuning = {"n_iter": 15, "cv": KFold(3, shuffle=True, random_state=0), "scoring": "neg_mean_squared_error"}
    search = RandomizedSearchCV(XGBRegressor(n_estimators=600, n_jobs=1), space, random_state=0, **tuning)
    return make_pipeline(_coding(), search)


def quadratic():
    return make_pipeline(_coding(), PolynomialFeatures(2), LinearRegression())


def classifiers():
    """A forest, gradient boosting and logistic regression. The last two are tuned for the log loss."""
    tuning = {"cv": StratifiedKFold(3, shuffle=True, random_state=0), "scoring": "neg_log_loss"}
    space = {"max_iter": [25, 50, 100], "max_depth": [2, 5], "min_samples_leaf": [5]}
    models = {
        "forest": lambda: RandomForestClassifier(500, random_state=0),
        "boosting": lambda: GridSearchCV(
            HistGradientBoostingClassifier(max_features=0.5, random_state=0), space, **tuning
        ),
        "logistic": lambda: GridSearchCV(LogisticRegression(max_iter=1000), {"C": np.logspace(-2, 2, 5)}, **tuning),
    }
    return {name: lambda make=make: make_pipeline(_coding(), make()) for name, make in models.items()}


def _coding():
    return make_column_transformer(
        (OneHotEncoder(handle_unknown="ignore", sparse_output=False), make_column_selector(dtype_exclude="number")),
        remainder=make_pipeline(SimpleImputer(), StandardScaler()),
    )


STRONGEST = {"AutoGluon": AutoGluon, "CatBoost": CatBoost, "process": GaussianProcess, "XGBoost": tuned_xgboost}
