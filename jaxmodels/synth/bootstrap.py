"""The bootstrap: real rows, drawn with replacement."""

import numpy as np
import pandas as pd


def draw(real: pd.DataFrame, rows: int, rng: np.random.Generator) -> pd.DataFrame:
    return real.iloc[rng.integers(len(real), size=rows)].reset_index(drop=True)
