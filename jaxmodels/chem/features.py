"""A table of features for a list of SMILES. Each structure is computed once, and kept in the cache."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import timedelta
from functools import cache
from typing import TypeVar

import numpy as np
import pandas as pd

from jaxmodels.chem import descriptors
from jaxmodels.chem import dft as quantum
from jaxmodels.chem.structures import OK, Structure, parse
from jaxmodels.store.cache import cache_folder
from jaxmodels.workers.jobs import DataT, Failure, Job, Shared
from jaxmodels.workers.runner import Runner, runner_or_local

ResultT = TypeVar("ResultT")
WORTH_ANNOUNCING_SECONDS = 10


def featurise(
    smiles: Sequence[str | None],
    runner: Runner | None = None,
    dft: bool = False,
    three_d: bool = True,
    dft_limit_seconds: float = quantum.LIMIT_SECONDS,
) -> pd.DataFrame:
    """One row for each SMILES: `status`, then numbers. A molecule whose DFT fails keeps its descriptors.

    Args:
        smiles: The structures, with None for a blank.
        runner: Where the jobs run. Default: on this machine.
        dft: Add B3LYP/6-31G** energies. Slow; needs the dft extra.
        three_d: Include the descriptors of shape.
        dft_limit_seconds: The longest that one molecule's DFT may take.
    """
    if runner is None:
        with runner_or_local() as local:
            return featurise(smiles, local, dft, three_d, dft_limit_seconds)
    if dft:
        quantum.require_pyscf()
    structures = [parse(text) for text in smiles]
    good = [each for each in dict.fromkeys(structures) if each.status == OK]
    flat = {each: descriptors.DescriptorJob(each.smiles, three_d=False) for each in good}
    solid = {each: descriptors.DescriptorJob(each.capped, three_d=True) for each in good if three_d}
    results = _cached(
        [*flat.values(), *solid.values()], runner, Shared(descriptors.reference(), descriptors.METHOD), "descriptor"
    )
    frame = _table(structures, {each: results[job] for each, job in flat.items()}, descriptors.names(False))
    if three_d:
        shapes = _table(structures, {each: results[job] for each, job in solid.items()}, descriptors.names(True))
        frame = pd.concat([frame, shapes.drop(columns="status")], axis="columns")
    if dft:
        energies = dft_features(smiles, runner, dft_limit_seconds)
        status = frame.pop("status")
        frame = pd.concat([energies, frame], axis="columns")
        frame["status"] = status.where(status != OK, energies["status"])
    return frame


def dft_features(
    smiles: Sequence[str | None], runner: Runner, limit_seconds: float = quantum.LIMIT_SECONDS
) -> pd.DataFrame:
    """`status`, the gap and the energies, which are NaN unless the calculation converged."""
    quantum.require_pyscf()
    structures = [parse(text) for text in smiles]
    jobs = {each: quantum.DftJob(each.capped) for each in structures if each.status == OK}
    results = _cached(list(jobs.values()), runner, Shared(limit_seconds, quantum.METHOD), "DFT")

    def values(result: quantum.Energies | Failure) -> Sequence[float] | Failure:
        return result if isinstance(result, Failure) else result.values or Failure(result.status)

    return _table(structures, {each: values(results[job]) for each, job in jobs.items()}, list(quantum.COLUMNS), "DFT")


def describe(descriptor_name: str) -> str:
    """A descriptor in words. `descriptor_name` may have a column's prefix; any other name comes back as it is."""
    return _descriptions().get(descriptor_name.rpartition(".")[2], descriptor_name)


@cache
def _descriptions() -> dict[str, str]:
    mordred = (each for three_d in (False, True) for each in descriptors.calculator(three_d).descriptors)
    rdkit = {name: descriptors.rdkit_description(name) for name in descriptors.RDKIT}
    return {str(each): each.description() or str(each) for each in mordred} | rdkit | quantum.COLUMNS


def _cached(
    jobs: Sequence[Job[DataT, ResultT]], runner: Runner, shared: Shared[DataT], what: str
) -> dict[Job[DataT, ResultT], ResultT | Failure]:
    """Results are filed by job and by `shared.key`, which names the method. The data must not change a result."""
    folder = cache_folder() / "chem"
    folder.mkdir(parents=True, exist_ok=True)
    runner = replace(runner, folder=folder)
    distinct = list(dict.fromkeys(jobs))
    runner.watcher.expect(lambda: sum(job.seconds for job in distinct))
    seconds = [job.seconds for job in distinct if not runner.has_stored(job, shared)]
    if seconds and (what == "DFT" or sum(seconds) > WORTH_ANNOUNCING_SECONDS):
        estimate = timedelta(seconds=round(max(sum(seconds) / runner.workers.slots, *seconds)))
        runner.watcher.say([f"{len(seconds):,} {what} jobs to run, in roughly {estimate}."])
    return dict(zip(distinct, runner.run(distinct, shared), strict=True))


def _table(
    structures: Sequence[Structure],
    results: Mapping[Structure, Sequence[float] | Failure],
    names: list[str],
    what: str = "descriptors",
) -> pd.DataFrame:
    values, statuses = np.full((len(structures), len(names)), np.nan), [each.status for each in structures]
    for row, structure in enumerate(structures):
        result = results.get(structure, np.nan)
        if isinstance(result, Failure):
            statuses[row] = f"no {what}: {result.reason}"
        else:
            values[row] = result
    frame = pd.DataFrame(values, columns=names)
    frame.insert(0, "status", pd.Series(statuses, dtype="str"))
    return frame
