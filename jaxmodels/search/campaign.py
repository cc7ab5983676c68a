"""A sweep file that stands for many runs: tables × targets × seeds × settings, with one combined leaderboard."""

import json
import math
import re
from collections.abc import Mapping, Sequence
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple, get_origin

import pandas as pd

from jaxmodels.errors import InputError
from jaxmodels.search.launch import Watcher, data_hash, launch, make_plan
from jaxmodels.search.runs import Run
from jaxmodels.search.spec import PATHS, Spec
from jaxmodels.store.codec import fingerprint
from jaxmodels.store.folder import claim
from jaxmodels.tables.writing import to_csv
from jaxmodels.workers.jobs import Workers
from jaxmodels.workers.runner import Runner, side_by_side

MOST_RUNS = 10_000
TOTALS = ("rows", "candidates", "networks_trained", "network_epochs", "train_seconds")


class Member(NamedTuple):
    name: str  # of its folder
    spec: Spec
    data_hash: str


def expand(settings: Mapping[str, Any]) -> list[dict[str, Any]]:
    """The settings of each run: every [[runs]] table over the common settings, times every list of alternatives."""
    common = {name.replace("-", "_"): value for name, value in settings.items() if name != "runs"}
    tables = settings.get("runs", [{}])
    if not (isinstance(tables, list) and tables and all(isinstance(table, dict) for table in tables)):
        raise InputError("`runs` in a sweep file must be one or more [[runs]] tables.")
    runs: list[dict[str, Any]] = []
    for table in tables:
        merged = common | {name.replace("-", "_"): value for name, value in table.items()}
        choices = [value if _is_alternatives(name, value) else [value] for name, value in merged.items()]
        if len(runs) + math.prod(map(len, choices)) > MOST_RUNS:
            raise InputError(f"A sweep file may stand for {MOST_RUNS:,} runs. Split this one.")
        runs += [dict(zip(merged, values, strict=True)) for values in product(*choices)]
    return runs


def check_members(specs: Sequence[Spec], runner: Runner | None = None) -> list[Member]:
    """Read every table now, so that a fault in the last does not show only after hours. Nothing is kept in memory."""
    digits = len(str(len(specs)))
    names = [f"{n:0{digits}}-{re.sub(r'[^A-Za-z0-9_]+', '_', Path(s.data).stem)}" for n, s in enumerate(specs, start=1)]
    return [
        Member(name, spec, data_hash(make_plan(spec, None, runner))) for name, spec in zip(names, specs, strict=True)
    ]


def launch_campaign(
    members: Sequence[Member], out: Path, workers: Workers, overwrite: bool = False, watcher: Watcher | None = None
) -> Run:
    """Each member is an ordinary run in a folder under `out`."""
    specs = [member.spec.model_dump(mode="json") for member in members]
    varied = [name for name in specs[0] if name != "target" and any(spec[name] != specs[0][name] for spec in specs)]
    identity = {"runs": [{name: value for name, value in spec.items() if name not in PATHS} for spec in specs]}
    with claim(out, "campaign", identity, fingerprint([member.data_hash for member in members]), overwrite) as folder:
        if folder.manifest.finished:
            return Run(folder)

        def run_member(member: Member) -> dict[str, Any]:
            plan = make_plan(member.spec, None, Runner(workers))
            return launch(plan, out / member.name, workers, overwrite, watcher).summary

        summaries = list(side_by_side(run_member, members, workers))
        labels = [
            {"run": member.name} | {name: _as_cell(spec[name], name) for name in varied}
            for member, spec in zip(members, specs, strict=True)
        ]
        rows = [
            label | {"target": target} | {name: scores[name] for name in ("rmse", "mae", "r2", "scored_on", "model")}
            for label, summary in zip(labels, summaries, strict=True)
            for target, scores in summary["scores"].items()
        ]
        summary = {name: sum(each[name] for each in summaries) for name in TOTALS}
        summary |= {name: summaries[0][name] for name in ("backend", "device")} | {"runs": rows}
        summary["scores"] = {label["run"]: each["scores"] for label, each in zip(labels, summaries, strict=True)}
        summary["notes"] = list(dict.fromkeys(note for each in summaries for note in each["notes"]))
        boards = (_labelled_board(out, label, first=label is labels[0]) for label in labels)
        files = {"summary.json": json.dumps(summary, indent=2), "scores.csv": to_csv(pd.DataFrame(rows))}
        return Run(folder.finish(files | {"leaderboard.csv": boards}))


def _is_alternatives(name: str, value: Any) -> bool:
    """A list where a setting takes one value, or a list of lists."""
    if not (isinstance(value, list) and value and name in Spec.model_fields):
        return False
    if name == "split":
        return all(isinstance(item, str | list) for item in value)
    return get_origin(Spec.model_fields[name].annotation) is not tuple or all(isinstance(item, list) for item in value)


def _as_cell(value: Any, name: str) -> Any:
    if name in PATHS and value:
        return Path(value).name
    return ",".join(map(str, value)) if isinstance(value, list) else value


def _labelled_board(out: Path, label: dict[str, Any], first: bool) -> str:
    board = pd.read_csv(out / label["run"] / "leaderboard.csv", dtype=str, keep_default_na=False)
    own = pd.DataFrame(
        {f"{name}_setting" if name in board else name: value for name, value in label.items()}, board.index
    )
    return to_csv(pd.concat([own, board], axis="columns"), header=first)
