"""What an expert would fit: tuned XGBoost, a tuned network and a Gaussian process."""

import warnings

import numpy as np
from scipy.stats import loguniform, randint, uniform
from sklearn.compose import TransformedTargetRegressor
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import Matern, WhiteKernel
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import GridSearchCV, KFold, RandomizedSearchCV
from sklearn.neural_network import MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures, StandardScaler
from xgboost import XGBRegressor

warnings.simplefilter("ignore")
TUNING = {"cv": KFold(3, shuffle=True, random_state=0), "scoring": "neg_mean_squared_error"}


def xgboost(inputs):
    space = {
        "max_depth": randint(2, 9),
        "learning_rate": loguniform(0.02, 0.3),
        "subsample": uniform(0.5, 0.5),
        "colsample_bytree": uniform(0.5, 0.5),
        "min_child_weight": randint(1, 8),
    }
    return RandomizedSearchCV(XGBRegressor(n_estimators=600, n_jobs=1), space, n_iter=15, random_state=0, **TUNING)


def network(inputs):
    grid = {"hidden_layer_sizes": [(8,), (16,), (16, 12)], "alpha": [1e-3, 0.1, 1]}
    search = GridSearchCV(MLPRegressor(solver="lbfgs", activation="tanh", max_iter=500, random_state=0), grid, **TUNING)
    return TransformedTargetRegressor(make_pipeline(StandardScaler(), search), transformer=StandardScaler())


def gaussian_process(inputs):
    kernel = 1.0 * Matern(np.ones(inputs), nu=2.5) + WhiteKernel(0.01)
    return make_pipeline(StandardScaler(), GaussianProcessRegressor(kernel, normalize_y=True))


def quadratic(inputs):
    return make_pipeline(StandardScaler(), PolynomialFeatures(2), LinearRegression())


TUNED = (xgboost, network, gaussian_process)
