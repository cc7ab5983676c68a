"""From a spec and its table to a plan. All that needs no workers is checked here."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from jaxmodels.equations.reading import Equation
from jaxmodels.errors import InputError
from jaxmodels.features.deriving import derive
from jaxmodels.features.formulas import formula_name
from jaxmodels.model.derived import Derived
from jaxmodels.runs.workflow import Results, Work
from jaxmodels.tables.dataset import prepare
from jaxmodels.tables.reading import read_table
from jaxmodels.tables.table import Table
from jaxmodels.tabular.formula import equation_for, with_complete_rows
from jaxmodels.tabular.limits import ranged_targets
from jaxmodels.tabular.molecules import MoleculeTable
from jaxmodels.tabular.search import rehearse, search
from jaxmodels.tabular.spec import FitSpec, ModelSpec
from jaxmodels.tabular.study import Study, dataset_hash, study_of
from jaxmodels.workers.runner import Runner


@dataclass(frozen=True)
class CheckedTable:
    data_hash: str
    study: Callable[[Runner], Study]  # only molecules need the runner

    def fit(self, work: Work) -> Results:
        study = self.study(work.runner)
        work.runner.watcher.say(study.understood())
        work.runner.watcher.expect(lambda: sum(job.seconds for jobs in rehearse(study) for job in jobs))
        return search(study, work.runner).results()


def check_table(spec: ModelSpec, table: Table, formulas: Sequence[Derived] = ()) -> CheckedTable:
    if spec.dft and not spec.smiles:
        raise InputError("--dft needs molecules. Name their column with --smiles.")
    table, test = derive(table, formulas).table, None
    if spec.test:
        test = read_table(Path(spec.test).expanduser(), None, spec.target, spec.decimal, spec.categorical)
        test = derive(test, formulas).table
    if (equation := equation_for(spec, table)) and isinstance(spec, FitSpec):
        spec = spec.model_copy(update={"inputs": equation.inputs})
        table = with_complete_rows(table, equation, spec.drop_rows)
    if spec.smiles:
        molecules = MoleculeTable(spec, table, test)
        return CheckedTable(molecules.check(), partial(_molecule_study, molecules, formulas, equation))
    dataset = prepare(table, spec, test, as_numbers=ranged_targets(spec, table))
    study = study_of(spec, dataset, [each for each in formulas if formula_name(each) in dataset.columns], equation)
    return CheckedTable(dataset_hash(dataset), lambda runner: study)


def _molecule_study(
    molecules: MoleculeTable, formulas: Sequence[Derived], equation: Equation | None, runner: Runner
) -> Study:
    dataset = molecules.dataset(runner)
    used = [each for each in formulas if formula_name(each) in dataset.columns]
    return study_of(molecules.spec, dataset, [*used, *molecules.derived], equation)
