"""A population in one .npz file. It holds numbers and JSON, so nothing is executed when it is loaded."""

import io
import json
import zlib
from collections.abc import Iterable
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np

from jaxmodels.errors import InputError
from jaxmodels.nets.architecture import Architecture
from jaxmodels.nets.modules import Module
from jaxmodels.populations.catalogue import Label, Model
from jaxmodels.populations.population import Population
from jaxmodels.populations.starts import as_tuple, catalogue_of
from jaxmodels.store.files import write_atomically

FORMAT = 1


def save_population(population: Population, path: str | Path) -> None:
    catalogue = population.catalogue
    models = [
        asdict(model) if isinstance(model, Architecture) else {"module": name, "weights": size}
        for model, name, size in zip(catalogue.models, catalogue.names(), catalogue.sizes, strict=True)
    ]
    about = {
        "format": FORMAT,
        "models": models,
        "inputs": population.inputs,
        "outputs": population.outputs,
        "labels": catalogue.labels,
    }
    file = io.BytesIO()
    np.savez_compressed(file, weights=population.weights, about=json.dumps(about))
    write_atomically(Path(path).expanduser(), file.getvalue())


def load_population(path: str | Path, modules: Module | Iterable[Module] = ()) -> Population:
    """Read what `Population.save` wrote to `path`. Code is not saved, so give any `modules` of your own again."""
    try:
        with np.load(Path(path).expanduser()) as file:
            weights, about = file["weights"], json.loads(file["about"].item())
    except (ValueError, KeyError, TypeError, EOFError, BadZipFile, zlib.error):
        raise InputError(f"{path} is not a saved population, or is damaged.") from None
    if about["format"] > FORMAT:
        raise InputError(f"{path} is from a later version of jaxmodels. Upgrade to open it.")
    inputs, outputs = about["inputs"], about["outputs"]
    offered = catalogue_of(as_tuple(modules), inputs, outputs)
    known = dict(zip(zip(offered.names(), offered.sizes, strict=True), offered.models, strict=True))

    def model(saved: dict[str, Any]) -> Model:
        if "module" not in saved:
            return Architecture(tuple(map(tuple, saved.pop("branches"))), **saved)
        if (found := known.get((saved["module"], saved["weights"]))) is None:
            raise InputError(
                f"{path} holds {saved['module']}, of {saved['weights']:,} weights. Give just its modules in `modules`."
            )
        return found

    catalogue = catalogue_of([model(saved) for saved in about["models"]], inputs, outputs)
    labels = tuple(Label(name, axis, tuple(values)) for name, axis, values in about["labels"])
    return Population(weights, replace(catalogue, labels=labels), outputs)
