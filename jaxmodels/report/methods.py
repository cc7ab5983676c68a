"""A paragraph on what a sweep did, to paste into a paper."""

from jaxmodels.errors import listing
from jaxmodels.search.runs import Run

LEARNERS = {
    "nets": "feed-forward networks",
    "mlp": "a ReLU network",
    "deep": "a deep ReLU network",
    "deeper": "a deep ReLU network",
    "linear": "linear regression",
    "quadratic": "a quadratic response surface",
    "gp": "Gaussian processes",
    "tree": "a decision tree",
    "forest": "a random forest",
    "xgboost": "gradient-boosted trees (XGBoost)",
}
TRAINERS = {
    "lm": "the Levenberg-Marquardt method with Bayesian regularisation",
    "momentum": "gradient descent with momentum",
    "gd": "gradient descent",
    "adam": "Adam",
}


def methods_paragraph(run: Run) -> str:
    manifest, summary, board = run.folder.manifest, run.summary, run.leaderboard
    spec, sets, learners = manifest.spec, run.predictions["set"], list(board["learner"].unique())
    folds, blended = (
        sets[sets.str.startswith("fold")].nunique(),
        (board["blend_weight"] > 0).sum() > len(summary["scores"]),
    )
    kinds = listing(dict.fromkeys(LEARNERS.get(name, name) for name in learners), 12)
    together = "identical inputs" + (f" or the same {listing(spec['group'])}" if spec["group"] else "")
    sentences = [
        f"Models of {listing(summary['scores'])} were fitted to {summary['rows']:,} rows "
        f"and {len(summary['inputs']):,} "
        f"inputs with jaxmodels {manifest.versions.get('jaxmodels', '')} (seed {spec['seed']}), using {kinds}.",
        "nets" in learners and f"The networks were trained by {TRAINERS[spec['trainer']]}.",
        (board["stage"] == "heat").any() and "A short race on a sample of the rows chose which to train in full.",
        folds and f"Errors were estimated by {folds}-fold cross-validation, with rows of {together} kept in one fold.",
        not folds and "Candidates were ranked on validation rows.",
        "Scaling, the filling of gaps and any selection of inputs used training rows only.",
        (sets == "outlier").any() and f"Target values set aside as gross outliers: {(sets == 'outlier').sum()}.",
        blended
        and "The final model is a blend with non-negative weights, refitted on all training rows. Its cross-validated "
        "error was corrected for selection by redoing the blend on 100 bootstrap "
        "resamples and scoring the rows left out.",
        *(
            f"For {name}, the {scores['scored_on']} RMSE was {scores['rmse']:.3g}"
            + ("" if scores["r2"] is None else f" and R² was {scores['r2']:.3f}")
            + f" ({scores['rows']:,} rows)."
            for name, scores in summary["scores"].items()
        ),
    ]
    return " ".join(sentence for sentence in sentences if isinstance(sentence, str))
