"""Documents of an earlier run format, as the present one would have written them. The files stay as they are."""

import json
import math
import re

import numpy as np

from jaxmodels.arrays import Array
from jaxmodels.model.domain import Domain, box
from jaxmodels.model.spread import NORMAL_REACH, Limits, Spread, after_prediction
from jaxmodels.model.steps import Chain, Exp, Piecewise, Scale, linear, taking
from jaxmodels.store.codec import Json, decode, encode

FORMAT = 2
ROUNDING = 1e-9  # of a range, by which format 1 let a value lie outside it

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
        target["domain"] = _as_json(_upgraded_domain(target["domain"]))
        for predictor in filter(None, (target["best"], target["single"])):
            _tell_sums_from_blends(predictor["chain"])
            predictor["spread"] = _as_json(_spread_of(predictor.pop("interval")))
    molecular = [{"kind": each["kind"], "columns": [each["column"]]} for each in model["derived"]]
    return model | {"derived": [*_formulas_among(model["inputs"]), *molecular]}


def _upgraded_spec(spec: Json) -> Json:
    upgraded = dict(spec)
    if "single_fit" in upgraded:
        upgraded["command"] = "fit" if upgraded.pop("single_fit") else "sweep"
        upgraded |= {"range": [], "categorical": [], "effort": "normal", "augment_rows": None, "formula": None}
        upgraded |= {name: [] for name in ("order", "sd", "increasing", "decreasing", "guess", "bound")}
    if "composition" in upgraded and "files" in upgraded:
        upgraded["reaction_model"] = "Fn"
    if "geometry" in upgraded:
        upgraded["fit_biot"] = False
    if "dft" in upgraded and "target" not in upgraded:
        upgraded["joint"] = False
    return upgraded


def _tell_sums_from_blends(chain: list[Json]) -> None:
    """A sum was a blend whose weights were all 1."""
    for step in chain:
        for member in step.get("members", ()):
            _tell_sums_from_blends(member)
        if step["op"] == "blend":
            weights = _array(step["weights"])
            if len(weights) == len(step["members"]) and (weights == 1).all():
                step["op"] = "sum"


def _upgraded_domain(domain: Json) -> Domain:
    low, high = _array(domain["low"]), _array(domain["high"])
    margin = ROUNDING * (high - low)
    return Domain(
        low=low,
        high=high,
        centre=_array(domain["centre"]),
        strays=box(low - margin, high + margin, gaps_allowed=_array(domain["had_gaps"])),
        strays_allowed=domain["strays_allowed"],
        whitening=_array(domain["whitening"]),
    )


def _spread_of(interval: Json) -> Spread:
    """An interval was a half-width that ran straight between two predictions, or a factor made from the inputs."""
    to_spread = linear(1 / NORMAL_REACH)
    if interval["ratio"]:
        first, *middle, last = decode(Chain, json.dumps(interval["ratio"]).encode())
        if not (isinstance(first, Scale) and isinstance(last, Exp)):
            raise ValueError("not a ratio that format 1 wrote")
        return Spread(noise=(after_prediction(first), *middle, to_spread), logarithmic=True)
    start, end = interval["knots"]
    half_width: Chain = (linear(0, plus=interval["half_widths"][0]),)
    if start < end:
        half_width = (Piecewise(np.array([[start, end]]), np.array([interval["half_widths"]])),)
    floor = -math.inf if interval["floor"] is None else interval["floor"]
    return Spread(noise=(taking([0]), *half_width, to_spread), limits=Limits(low=floor))


def _array(stored: Json) -> np.ndarray:
    return decode(Array, json.dumps(stored).encode())


def _as_json(record: object) -> Json:
    document: Json = json.loads(encode(record))
    return document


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
