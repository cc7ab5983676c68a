"""The default search: scout, race, cross-validate the finalists, blend them, and refit on all rows."""

from dataclasses import replace
from typing import Any, Literal

import numpy as np

from jaxmodels.learners.networks import Net
from jaxmodels.learners.polynomial import Polynomial
from jaxmodels.learners.trial import Candidate
from jaxmodels.model.fitted import Predictor
from jaxmodels.model.steps import Blend
from jaxmodels.search import leaderboard
from jaxmodels.search.answer import Finding, require_ranked
from jaxmodels.search.augmenting import try_synthetic_rows
from jaxmodels.search.blend import Choice, best_alone, choose, clearly_smaller
from jaxmodels.search.candidates import fitted_alone, rivals
from jaxmodels.search.race import Heat, run_heat
from jaxmodels.search.scouting import Scales, scout
from jaxmodels.search.study import Design, Entry, Fold, Study
from jaxmodels.search.uncertainty import fit_interval

MEAN = Candidate(Polynomial("mean"))
REFIT_STARTS = 3


def search_by_folds(study: Study, design: Design) -> Finding:
    spec, notes, outliers = study.spec, [], []
    if spec.single_fit:
        heat = Heat([Candidate(fitted_alone(spec, study.columns), log_target=spec.log_target)], [])
        candidates = heat.finalists
    else:
        scouted = scout(study, design)
        design, outliers = design.without(scouted.outliers), scouted.outliers.tolist()
        notes = [_outlier_note(study, row, value) for row, value in zip(outliers, scouted.expected, strict=True)]
        heat = run_heat(study, design, scouted.scales) if "nets" in (spec.learners or ["nets"]) else Heat([], [])
        candidates = [*heat.finalists, *_rivals(study, design, scouted.scales)]

    entries = study.evaluate(candidates, design.folds)
    augmented, effects = try_synthetic_rows(study, design, entries) if spec.augment else ([], [])
    entries += augmented
    rows = {entry: leaderboard.row_for(entry, "final") for entry in entries}
    notes += require_ranked(study, list(rows.values()))
    sound = [entry for entry in entries if entry.sound]
    groups, measured = study.dataset.groups[design.held], study.y[design.held]
    choice = _choose(study, sound, [leaderboard.merit(rows[entry], spec.rank_by) for entry in sound], groups)
    members = {entry.candidate: weight for entry, weight in zip(sound, choice.weights, strict=True) if weight}
    errors, is_mean = choice.errors, False
    if not spec.single_fit:
        mean_errors = study.evaluate([MEAN], design.folds)[0].predicted - measured
        if not clearly_smaller(errors, mean_errors, groups):
            members, errors, is_mean = {MEAN: 1.0}, mean_errors, True
    for entry, row in rows.items():
        row["blend_weight"] = members.get(entry.candidate, 0.0)

    single = _smallest_good_network(sound, rows, groups)
    final = {
        c: c if spec.single_fit else _with_starts(c, "median" if spec.rank_by == "cv" else "best") for c in members
    }
    single_final = single and (single.candidate if spec.single_fit else _with_starts(single.candidate, "best"))
    wanted = list(dict.fromkeys([*final.values(), *([single_final] if single_final else [])]))
    refits = study.evaluate(wanted, [Fold(design.usable, design.usable[:1])], keep_models=True)
    fits = {entry.candidate: entry.results[0].fit for entry in refits if entry.sound}
    members = {candidate: weight for candidate, weight in members.items() if final[candidate] in fits}
    if not members:
        require_ranked(study, [leaderboard.row_for(entry, "final") for entry in refits if not entry.sound])

    chains, weights = tuple(fits[final[c]].chain for c in members), np.array(list(members.values()))
    best = Predictor(
        f"a blend of {len(members)} models" if len(members) > 1 else leaderboard.describe(next(iter(members))),
        (Blend(chains, weights / weights.sum()),) if len(members) > 1 else chains[0],
        fit_interval(measured + errors, errors, spec.log_target),
    )
    alone = None
    if single and single_final in fits:
        interval = fit_interval(single.predicted, single.predicted - measured, spec.log_target)
        alone = Predictor(leaderboard.describe(single.candidate), fits[single_final].chain, interval)
    curves = {leaderboard.describe(candidate): fit.curve for candidate, fit in fits.items()}
    all_rows = [*rows.values(), *heat.rows]
    return Finding(design, best, alone, measured + errors, all_rows, dict(curves), notes, outliers, is_mean, effects)


def _rivals(study: Study, design: Design, scales: list[Scales]) -> list[Candidate]:
    """Trees are blind to the scale of inputs. Polynomials are cheap enough to try on every scale."""
    candidates = []
    for learner in rivals(study.spec, len(design.usable), study.columns):
        if learner.name in ("tree", "forest", "xgboost"):
            candidates.append(Candidate(learner, False, study.spec.log_target))
        else:
            tried = scales if isinstance(learner, Polynomial) else scales[: 1 if isinstance(learner, Net) else 2]
            candidates += [Candidate(learner, *scale) for scale in tried]
    return candidates


def _choose(study: Study, entries: list[Entry], merits: list[float], groups: np.ndarray) -> Choice:
    errors = np.stack([entry.predicted - entry.measured for entry in entries], axis=1)
    if study.spec.rank_by == "cv":
        return choose(errors, groups, study.spec.seed)
    if study.spec.rank_by == "mse":
        return choose(errors, groups, study.spec.seed, best_alone)
    winner = int(np.argmin(merits))  # chosen by its training error, so its held-out errors are fair as they stand
    return Choice(np.eye(len(entries))[winner], errors[:, winner])


def _smallest_good_network(entries: list[Entry], rows: dict[Entry, dict[str, Any]], groups: np.ndarray) -> Entry | None:
    """The network with fewest weights among those within one standard error of the best network."""
    networks = [entry for entry in entries if isinstance(entry.candidate.learner, Net)]
    networks = [entry for entry in networks if entry.candidate.learner.name == "nets"] or networks  # for a formula
    if not networks:
        return None
    best = min(networks, key=lambda entry: entry.mse)
    squares = np.bincount(np.unique(groups, return_inverse=True)[1], (best.predicted - best.measured) ** 2)
    allowed = best.mse + squares.std() * np.sqrt(len(squares)) / len(groups)
    return min((entry for entry in networks if entry.mse <= allowed), key=lambda entry: rows[entry]["weights"])


def _with_starts(candidate: Candidate, keep: Literal["best", "median"]) -> Candidate:
    """A network is refitted from several starts, so that one unlucky start cannot spoil it."""
    net = candidate.learner
    if not isinstance(net, Net) or net.name != "nets":
        return candidate
    settings = replace(
        net.training, starts=max(net.training.starts, min(9, REFIT_STARTS * net.training.starts)), keep=keep
    )
    return replace(candidate, learner=replace(net, training=settings))


def _outlier_note(study: Study, row: int, expected: float) -> str:
    return (
        f"Set aside as an outlier: line {study.dataset.lines[row]}, where {study.target!r} is {study.y[row]:g} "
        f"but the other rows suggest about {expected:.3g}. --keep-outliers keeps it."
    )
