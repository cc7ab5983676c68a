"""The diffusivity paper's protocol: train every network in full on one split, and keep the winner as trained.

Validation rows stop training, choose among starts and rank the networks. Only the winner sees the test rows.
"""

import numpy as np

from jaxmodels.learners.networks import Net
from jaxmodels.learners.trial import Candidate
from jaxmodels.model.fitted import Predictor
from jaxmodels.model.steps import evaluate
from jaxmodels.search import leaderboard
from jaxmodels.search.answer import Finding, require_ranked
from jaxmodels.search.candidates import architectures, fitted_alone, training
from jaxmodels.search.study import Design, Study
from jaxmodels.search.uncertainty import fit_interval


def search_one_split(study: Study, design: Design) -> Finding:
    spec = study.spec
    if spec.single_fit:
        learners = [fitted_alone(spec, study.columns)]
    else:
        settings = training(spec, starts=4)
        learners = [Net(network, settings, frugal=False) for network in architectures(spec, study.columns)]
    candidates = [Candidate(learner, log_target=spec.log_target) for learner in learners]
    entries = study.evaluate(candidates, design.folds, watch_held=True, keep_models=True)
    rows = [leaderboard.row_for(entry, "final") for entry in entries]
    notes = require_ranked(study, rows)
    order = np.argsort([leaderboard.merit(row, spec.rank_by) for row in rows], kind="stable")
    winner, row = entries[order[0]], rows[order[0]]
    row["blend_weight"] = 1.0
    chain = winner.results[0].fit.chain
    tested = evaluate(chain, study.dataset.x[design.test])
    best = Predictor(row["model"], chain, fit_interval(tested, tested - study.y[design.test], spec.log_target))
    curves = {rows[index]["model"]: entries[index].results[0].fit.curve for index in order[:8]}
    single = best if isinstance(winner.candidate.learner, Net) else None
    return Finding(design, best, single, winner.predicted, rows, dict(curves), notes)
