"""A saved model's descriptors must not shift under it when RDKit or Mordred changes.

The reference values are the run's own: its rows hold each molecule with the descriptors that the model learned from.
"""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from jaxmodels.errors import InputError, listing
from jaxmodels.features.deriving import derive
from jaxmodels.model.derived import is_feature_of
from jaxmodels.model.fitted import Model
from jaxmodels.model.inputs import code
from jaxmodels.runs.manifest import installed_versions
from jaxmodels.tables.reading import from_frame
from jaxmodels.workers.runner import Runner

LIBRARIES = ("rdkit", "mordredcommunity")
ROWS_IF_SAME_VERSIONS, ROWS_IF_OTHERS = 2, 24
NEGLIGIBLE = 0.05  # of a prediction's spread


def require_same_descriptors(
    model: Model, data: pd.DataFrame, made_with: Mapping[str, str], runner: Runner | None
) -> None:
    """Refuse if the descriptors of some training rows, worked out afresh, change the predictions for them."""
    derived = [each for each in model.derived if each.kind == "descriptors" and each.columns[0] in data]
    smiles = [each.columns[0] for each in derived]
    names = [each.name for each in model.inputs if any(is_feature_of(each.name, column) for column in smiles)]
    if not names:
        return
    installed = installed_versions()
    others = [name for name in LIBRARIES if made_with.get(name) != installed.get(name)]
    stored = data.iloc[_most_telling(data[names], ROWS_IF_OTHERS if others else ROWS_IF_SAME_VERSIONS)]
    afresh = derive(from_frame(stored[smiles], labels=smiles), derived, runner).table.frame.reindex(columns=names)
    then = {column.name: stored[column.name].to_numpy() for column in model.inputs}
    now = then | {name: afresh[name].to_numpy() for name in names}
    if not _changes_predictions(model, code(model.inputs, then), code(model.inputs, now)):
        return
    shifted = [name for name in names if not np.allclose(then[name], now[name], equal_nan=True)]
    wanted = " ".join(f"{name}=={made_with[name]}" for name in others or LIBRARIES if name in made_with)
    raise InputError(
        f"The RDKit {installed.get('rdkit')} and Mordred here give other values than this model learned from, for "
        f"{listing(shifted, 3)}. Install {wanted or 'the versions that it was made with'}, or fit the model again."
    )


def _most_telling(descriptors: pd.DataFrame, count: int) -> list[int]:
    """Rows that between them have as many of the descriptors as can be, and then the most unusual."""
    values = descriptors.to_numpy(float)
    is_present = np.nan_to_num(values) != 0
    times_seen = np.zeros(values.shape[1])
    chosen: list[int] = []
    for _ in range(min(count, len(values))):
        novelty = is_present @ 0.1**times_seen
        novelty[chosen] = -1
        chosen.append(int(novelty.argmax()))
        times_seen += is_present[chosen[-1]]
    return chosen


def _changes_predictions(model: Model, then: np.ndarray, now: np.ndarray) -> bool:
    predictors = (each for target in model.responses for each in (target.best, target.single) if each)
    pairs = ((predictor(then), predictor(now)) for predictor in predictors)
    return any((np.abs(after.centre - before.centre) > NEGLIGIBLE * before.spread).any() for before, after in pairs)
