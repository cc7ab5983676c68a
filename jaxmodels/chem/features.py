"""A table of features for a list of SMILES. Each structure is computed once, and kept in the cache."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from jaxmodels.chem import descriptors
from jaxmodels.chem import dft as quantum
from jaxmodels.chem.structures import OK, Structure, parse
from jaxmodels.store.cache import cache_folder
from jaxmodels.workers.jobs import Failure, Job
from jaxmodels.workers.runner import Runner

Result = TypeVar("Result")


def featurise(
    smiles: Sequence[str | None],
    runner: Runner,
    dft: bool = False,
    three_d: bool = True,
    dft_limit_seconds: float = quantum.LIMIT_SECONDS,
) -> pd.DataFrame:
    """One row for each SMILES: `status`, then numbers. A molecule whose DFT fails keeps its descriptors."""
    if dft:
        quantum.require_pyscf()
    structures = [parse(text) for text in smiles]
    good = [each for each in dict.fromkeys(structures) if each.status == OK]
    flat = {each: descriptors.DescriptorJob(each.smiles, three_d=False) for each in good}
    solid = {each: descriptors.DescriptorJob(each.capped, three_d=True) for each in good if three_d}
    results = _cached([*flat.values(), *solid.values()], runner, descriptors.METHOD)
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
    results = _cached(list(jobs.values()), runner, quantum.METHOD, limit_seconds)

    def values(result: quantum.Energies | Failure) -> Sequence[float] | Failure:
        return result if isinstance(result, Failure) else result.values or Failure(result.status)

    return _table(structures, {each: values(results[job]) for each, job in jobs.items()}, list(quantum.COLUMNS), "DFT")


def describe(descriptor_name: str) -> str:
    """A descriptor in words. Its name may have a column's prefix; any other name comes back as it is."""
    return _descriptions().get(descriptor_name.rpartition(".")[2], descriptor_name)


@cache
def _descriptions() -> dict[str, str]:
    mordred = (each for three_d in (False, True) for each in descriptors.calculator(three_d).descriptors)
    rdkit = {name: descriptors.rdkit_description(name) for name in descriptors.RDKIT}
    return {str(each): each.description() or str(each) for each in mordred} | rdkit | quantum.COLUMNS


def _cached(
    jobs: Sequence[Job[Result]], runner: Runner, method: str, data: Any = None
) -> dict[Job[Result], Result | Failure]:
    """Results are filed by job and method. `data` is not part of the name, so it must not change a result."""
    folder, distinct = cache_folder() / "chem", list(dict.fromkeys(jobs))
    folder.mkdir(parents=True, exist_ok=True)
    results = replace(runner, folder=folder).run(distinct, runner.share(data)._replace(fingerprint=method))
    return dict(zip(distinct, results, strict=True))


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
