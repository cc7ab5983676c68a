"""Descriptors that change between versions of RDKit."""

from dataclasses import replace

import pandas as pd
import pytest

import jaxmodels as jm
from jaxmodels.chem import descriptors, features
from jaxmodels.errors import InputError

AMINES = [f"{'C' * carbons}{'NC' * nitrogens}" for carbons in (1, 2, 3, 4) for nitrogens in (0, 1, 2)]


def as_if_made_with_another_rdkit(run, **shifted):
    """The run as it would be had that version given these values."""
    run.__dict__["data"] = run.data.assign(**shifted)
    run.folder.manifest.versions["rdkit"] = "2025.3.6"
    return run


def test_a_shift_is_refused_only_if_it_touches_the_model(tmp_path):
    table = pd.DataFrame({"smiles": AMINES, "y": [10.0 * each.count("N") + 0.01 * len(each) for each in AMINES]})
    run = jm.sweep(table, "y", tmp_path / "run", smiles="smiles", learners="linear")
    new = pd.DataFrame({"smiles": ["CCNC"]})
    expected = run.predict(new)
    assert as_if_made_with_another_rdkit(run).predict(new).equals(expected)
    halved = {name: run.data[name] / 2 for name in run.data if name.startswith("smiles.")}
    with pytest.raises(InputError, match=r"Install rdkit==2025\.3\.6, or fit"):
        as_if_made_with_another_rdkit(run, **halved).predict(new)


def test_a_worker_with_other_descriptors_stops_the_run(runner, monkeypatch):
    own = descriptors.reference()
    monkeypatch.setattr(descriptors, "reference", lambda: replace(own, versions="rdkit==2025.3.6"))
    assert features.featurise(["CCO"], runner)["status"].tolist() == ["ok"]
    other = descriptors.Reference("rdkit==2025.3.6", (own.values[0] + 3, *own.values[1:]))
    monkeypatch.setattr(descriptors, "reference", lambda: other)
    with pytest.raises(InputError, match=r"Install rdkit==2025\.3\.6 there"):
        features.featurise(["CCN"], runner)
