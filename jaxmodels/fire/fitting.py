"""From cone tests to the physical model, the paper's learners, and the scores of both."""

from dataclasses import replace

import pandas as pd

from jaxmodels.fire import paper
from jaxmodels.fire.default_model import fit_default
from jaxmodels.fire.run import PAPER_MODELS
from jaxmodels.fire.spec import FireSpec
from jaxmodels.fire.summary import FireSummary, NewPolymerScore
from jaxmodels.fire.tests_table import ConeTests
from jaxmodels.runs.manifest import MODEL
from jaxmodels.runs.workflow import Results, csv_files
from jaxmodels.store.codec import encode
from jaxmodels.workers.runner import Runner


def fit_tests(tests: ConeTests, spec: FireSpec, runner: Runner) -> Results:
    default = fit_default(tests, spec.seed)
    comparisons, notes = list(default.comparisons), list(tests.notes)
    models, importances = paper.PaperModels(columns=(), chains={}), pd.DataFrame()
    if names := [name for name in spec.learners if name != "none"]:
        learners = paper.PaperLearners(
            names, tests, paper.training_inputs(tests, runner, every=spec.joint), runner, spec
        )
        comparisons += learners.compare()
        models = learners.fit()
        importances = paper.importances(tests, learners.inputs, spec.seed)
        if spec.dft:
            energies = paper.dft_inputs(tests.rows, runner)
            if missing := tests.rows["smiles"][energies.isna().any(axis="columns")].nunique():
                notes.append(f"DFT gave no converged result for {missing} structures; their values count as gaps.")
            with_dft = replace(learners, inputs=learners.inputs.join(energies))
            comparisons += [replace(each, dft=True) for each in with_dft.compare()]

    as_in_paper = [each for each in comparisons if each.split == "95/5"]
    comparisons = [each for each in comparisons if each.split != "95/5"]
    by_polymer = [each for each in default.comparisons if each.split == "by polymer"]
    summary = FireSummary(
        rows=len(tests.rows),
        polymers=int(tests.polymers.max() + 1),
        scores={each.target: NewPolymerScore(rmse=each.rmse, mae=each.mae, r2=each.r2) for each in by_polymer},
        comparison=comparisons,
        top_descriptors=paper.top_descriptors(importances.mean(axis="columns").astype(float)),
        top_by_target={str(target): paper.top_descriptors(own) for target, own in importances.items()},
        paper_split=paper.averaged_over_targets(as_in_paper) if as_in_paper else [],
        coefficients=default.coefficients,
        elements=sorted(tests.elements),
        notes=notes,
    )
    terms = tests.terms.set_axis([column.name for column in default.model.inputs], axis="columns")
    files = {
        MODEL: encode(default.model),
        PAPER_MODELS: encode(models),
        **csv_files(leaderboard=pd.DataFrame(comparisons), predictions=default.predictions),
        "data.parquet": tests.rows.join(terms).assign(polymer=tests.names).to_parquet(),
    }
    return Results(summary, files)
