"""From a table of cone tests to a run folder."""

import json
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from jaxmodels.chem.combustion import elements_of
from jaxmodels.fire import paper
from jaxmodels.fire.default_model import NAME, fit_default
from jaxmodels.fire.spec import FireSpec
from jaxmodels.fire.tests_table import ConeTests, screen
from jaxmodels.search.loading import load_table
from jaxmodels.search.runs import Run
from jaxmodels.search.spec import settle, take
from jaxmodels.store.codec import encode, fingerprint
from jaxmodels.store.folder import claim
from jaxmodels.tables.writing import records, to_csv
from jaxmodels.workers.jobs import Workers
from jaxmodels.workers.placement import Placement
from jaxmodels.workers.runner import Runner


def fit(
    data: Any,
    out: str | Path,
    overwrite: bool = False,
    watch: Callable[[Workers], AbstractContextManager[Runner]] | None = None,
    **options: Any,
) -> Run:
    """What `fire fit` does, for a data frame or a file. Its options are keywords here."""
    placement = settle(Placement, take(Placement, options))
    spec = settle(FireSpec, options)
    tests = screen(load_table(data, spec, ["smiles", "heat_flux_kW_m2"]))
    data_hash = fingerprint(to_csv(tests.rows))
    with placement.start() as workers, claim(Path(out), "fire", spec.model_dump(), data_hash, overwrite) as folder:
        if folder.manifest.finished:
            return Run(folder)
        with watch(workers) if watch else nullcontext(Runner(workers)) as runner:
            return Run(folder.finish(_results(tests, spec, replace(runner, folder=folder.jobs))))


def _results(tests: ConeTests, spec: FireSpec, runner: Runner) -> dict[str, bytes | str]:
    default, names = fit_default(tests, spec.seed), [name for name in spec.learners if name != "none"]
    board, descriptors, notes = list(default.scores), [], list(tests.notes)
    models = paper.PaperModels((), {})
    if names:
        inputs = paper.distinct_columns(paper.inputs_for(tests.rows, runner))
        board += paper.compare(tests, inputs, names, runner, spec.seed)
        models, descriptors = (
            paper.fit_all(tests, inputs, names, runner, spec.seed),
            paper.top_descriptors(tests, inputs, spec.seed),
        )
        if spec.dft:
            energies = paper.dft_inputs(tests.rows, runner)
            if missing := tests.rows["smiles"][energies.isna().any(axis="columns")].nunique():
                notes.append(f"DFT gave no converged result for {missing} structures; their values count as gaps.")
            board += [
                row | {"dft": True} for row in paper.compare(tests, inputs.join(energies), names, runner, spec.seed)
            ]
    frame = pd.DataFrame([{"dft": False, "status": "finished"} | row for row in board])
    frame = frame[["target", "learner", "split", "dft", "mse", "rmse", "mae", "r2", "status"]]
    own = records(frame[(frame["learner"] == NAME) & (frame["split"] == "by polymer")])
    scores = {
        row["target"]: {name: row[name] for name in ("rmse", "mae", "r2")} | {"scored_on": "polymers left out"}
        for row in own
    }
    terms = tests.terms.set_axis([column.name for column in default.model.inputs], axis="columns")
    summary = {
        "rows": len(tests.rows),
        "polymers": int(tests.polymers.max() + 1),
        "scores": scores,
        "comparison": records(frame),
        "top_descriptors": descriptors,
        "coefficients": default.coefficients,
        "elements": sorted(set().union(*map(elements_of, tests.rows["smiles"]))),
        "notes": notes,
    }
    return {
        "model.json": encode(default.model),
        "paper_models.json": encode(models),
        "summary.json": json.dumps(summary, indent=2, allow_nan=False),
        "leaderboard.csv": to_csv(frame),
        "predictions.csv": to_csv(default.predictions),
        "data.parquet": tests.rows.join(terms).to_parquet(),
    }
