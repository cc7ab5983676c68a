"""Documents of an earlier run format, as the present one would have written them. The files stay as they are."""

import base64
import re

import numpy as np

from jaxmodels.store.codec import Json

FORMAT = 2

# In format 1, only an input's name said that it was a formula of two columns.
FORMULA_NAMES = {
    "mean": ("number", r"\((.+) \+ (.+)\) / 2"),
    "ratio": ("number", r"(.+) / \((.+) \+ 1\)"),
    "midway": ("number", r"(.+) \+ (.+) / 2"),
    "pair": ("category", r"(.+) × (.+)"),
}


def upgraded_manifest(manifest: Json) -> Json:
    """Its `format` stays, since that says how to read the run's other files."""
    if manifest["format"] > 1:
        return manifest
    spec = _upgraded_spec(manifest["spec"])
    if "runs" in spec:
        spec["runs"] = [_upgraded_spec(each) for each in spec["runs"]]
    named = [*(spec.get(name) for name in ("data", "test", "composition", "blank")), *spec.get("files", ())]
    return manifest | {"spec": spec, "sources": [{"path": path} for path in named if path]}


def upgraded_model(model: Json) -> Json:
    """A format 1 model of a table."""
    for target in model["targets"]:
        for predictor in filter(None, (target["best"], target["single"])):
            _tell_sums_from_blends(predictor["chain"])
    molecular = [{"kind": each["kind"], "columns": [each["column"]]} for each in model["derived"]]
    return model | {"derived": [*_formulas_among(model["inputs"]), *molecular]}


def _upgraded_spec(spec: Json) -> Json:
    upgraded = dict(spec)
    if "single_fit" in upgraded:
        upgraded["command"] = "fit" if upgraded.pop("single_fit") else "sweep"
    return upgraded


def _tell_sums_from_blends(chain: list[Json]) -> None:
    """A sum was a blend whose weights were all 1."""
    for step in chain:
        for member in step.get("members", ()):
            _tell_sums_from_blends(member)
        if step["op"] == "blend":
            weights = np.frombuffer(base64.b64decode(step["weights"]["data"]), step["weights"]["dtype"])
            if len(weights) == len(step["members"]) and (weights == 1).all():
                step["op"] = "sum"


def _formulas_among(inputs: list[Json]) -> list[Json]:
    """At least one operand of a formula was an input itself, unless the name only looks like a formula."""
    names = {column["name"] for column in inputs}
    formulas = []
    for column in inputs:
        for kind, (column_kind, pattern) in FORMULA_NAMES.items():
            operands = re.fullmatch(pattern, column["name"])
            if operands and column["kind"] == column_kind and names.intersection(operands.groups()):
                formulas.append({"kind": kind, "columns": operands.groups()})
                break
    return formulas
