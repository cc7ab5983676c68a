"""A short heat for the whole grid, from which a few networks of each size go on to cross-validation."""

from collections import defaultdict
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from jaxmodels.learners.networks import Net
from jaxmodels.learners.trial import Candidate
from jaxmodels.search import leaderboard
from jaxmodels.search.candidates import LONG_TABLE, SHORT_TABLE, architectures, training
from jaxmodels.search.scouting import Scales
from jaxmodels.search.study import Design, Fold, Study

HEAT_TRAINING_ROWS = 128
HEAT_HELD_ROWS = 500
HEAT_SHARE_OF_EPOCHS = 0.4
# Early ranks favour whatever learns fastest, so each band of hidden units has its own places in the final.
PLACES = {8: 2, 14: 2, 24: 2, 32: 3, 10_000: 3}
PLACES_ON_LONG_TABLES = {20: 1, 30: 2, 10_000: 2}


class Heat(NamedTuple):
    finalists: list[Candidate]
    rows: list[dict[str, Any]]  # the leaderboard rows of all the others


def run_heat(study: Study, design: Design, scales: list[Scales]) -> Heat:
    spec = study.spec
    # On a short table, starts are cheap and their luck is much of the error.
    full = replace(
        training(spec, starts=3 if len(design.usable) <= SHORT_TABLE else 1),
        keep="median" if spec.rank_by == "cv" else "best",
    )
    grid = architectures(spec, study.columns)
    places = PLACES_ON_LONG_TABLES if len(design.usable) > LONG_TABLE else PLACES
    if len(grid) <= sum(PLACES.values()):
        return Heat([Candidate(Net(network, full), *scales[0]) for network in grid], [])

    short = replace(full, epochs=max(1, round(full.epochs * HEAT_SHARE_OF_EPOCHS)), starts=1)
    distinct = list(dict.fromkeys(network.simplest_equivalent() for network in grid))
    fold = _heat_fold(study, design)
    entries = study.evaluate([Candidate(Net(network, short), *scales[0]) for network in distinct], [fold])
    results = {network: leaderboard.row_for(entry, "heat") for network, entry in zip(distinct, entries, strict=True)}

    inputs = entries[0].candidate.shape(len(fold.train), study.columns)[1]
    rows = {}
    for network in grid:
        twin = network.simplest_equivalent()
        row = results[twin] | leaderboard.identify(Candidate(Net(network), *scales[0]))
        if "mse" in row:
            row |= {"status": "raced out" if twin == network else f"same as {twin}"}
            if twin != network:
                row = leaderboard.with_criteria(row | {"weights": network.weights(inputs)})
        rows[network] = row

    bands = defaultdict(dict)  # type: ignore[var-annotated]
    for network in sorted(grid, key=lambda n: (leaderboard.merit(rows[n], "mse"), n != n.simplest_equivalent())):
        if network.transfer != "bias" or len(distinct) == 1:
            band = next(most for most in places if sum(network.widths) <= most)
            bands[band].setdefault(network.simplest_equivalent(), network)
    chosen = [network for band, ranked in sorted(bands.items()) for network in list(ranked.values())[: places[band]]]
    if spec.rank_by in ("aic", "mdl"):
        chosen += sorted(grid, key=lambda network: leaderboard.merit(rows[network], spec.rank_by))[:4]
    chosen = list(dict.fromkeys(chosen))
    # Every third finalist works on the runner-up scales, in case the scouts misjudged them.
    finalists = [
        Candidate(Net(network, full), *scales[min(number % 3 // 2, len(scales) - 1)])
        for number, network in enumerate(chosen)
    ]
    return Heat(finalists, [row for network, row in rows.items() if network not in chosen])


def _heat_fold(study: Study, design: Design) -> Fold:
    """About a quarter of the design's folds are held out."""
    held = np.concatenate([fold.held for fold in design.folds[: -(-len(design.folds) // 4)]])
    return Fold(study.sample(np.setdiff1d(design.usable, held), HEAT_TRAINING_ROWS), study.sample(held, HEAT_HELD_ROWS))
