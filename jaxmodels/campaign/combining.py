"""One summary, one table of scores and one leaderboard for many runs, each row with the settings that differ."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from jaxmodels.campaign.run import FINISHED, CampaignSummary, Cell
from jaxmodels.runs.summary import ClassTargetScores
from jaxmodels.runs.workflow import Results
from jaxmodels.tables.writing import to_csv
from jaxmodels.tabular.leaderboard import COLUMNS
from jaxmodels.tabular.run import CLASS_SCORES, SweepRun
from jaxmodels.tabular.spec import SweepSpec

Cells = dict[str, Cell]


@dataclass(frozen=True)
class Ended:
    name: str
    spec: SweepSpec
    outcome: SweepRun | Exception


def failure_note(name: str, error: Exception) -> str:
    return f"The run {name} failed: {error}"


def combine(members: Sequence[Ended]) -> Results:
    """At least one of them has finished."""
    labels = _labels(members)
    finished = {each.name: each.outcome.typed_summary for each in members if isinstance(each.outcome, SweepRun)}
    summaries = list(finished.values())
    rows = [label | scores for member, label in zip(members, labels, strict=True) for scores in _scores(member)]
    failures = [failure_note(each.name, each.outcome) for each in members if isinstance(each.outcome, Exception)]
    summary = CampaignSummary(
        rows=sum(each.rows for each in summaries),
        backend=summaries[0].backend,
        device=summaries[0].device,
        candidates=sum(each.candidates for each in summaries),
        networks_trained=sum(each.networks_trained for each in summaries),
        network_epochs=sum(each.network_epochs for each in summaries),
        train_seconds=sum(each.train_seconds for each in summaries),
        runs=rows,
        failed=[each.name for each in members if each.name not in finished],
        scores={name: each.scores for name, each in finished.items()},
        notes=(*dict.fromkeys(note for each in summaries for note in each.notes), *failures),
    )
    files = {"scores.csv": to_csv(pd.DataFrame(rows)), "leaderboard.csv": _leaderboards(members, labels)}
    return Results(summary, files)


def _labels(members: Sequence[Ended]) -> list[Cells]:
    """Each run's name, and its values of the settings in which the runs differ."""
    specs = [member.spec.model_dump(mode="json", exclude={"target"}) for member in members]
    varied = [name for name, value in specs[0].items() if any(spec[name] != value for spec in specs)]
    return [
        {"run": member.name, **{name: _as_cell(name, spec[name]) for name in varied}}
        for member, spec in zip(members, specs, strict=True)
    ]


def _as_cell(name: str, value: Cell | list[Cell]) -> Cell:
    if isinstance(value, list):
        return ",".join(map(str, value))
    return Path(str(value)).name if value and name in SweepSpec.PATHS else value


def _scores(member: Ended) -> Iterator[Cells]:
    if isinstance(member.outcome, Exception):
        unscored: Cells = dict.fromkeys(("rmse", "mae", "r2", "scored_on", "model"))
        yield {"target": ",".join(member.spec.target), **unscored, "status": f"failed: {member.outcome}"}
        return
    for target, scores in member.outcome.typed_summary.scores.items():
        figures = CLASS_SCORES if isinstance(scores, ClassTargetScores) else ["rmse", "mae", "r2"]
        yield {
            "target": target,
            **{name: getattr(scores, name) for name in figures},
            "scored_on": scores.scored_on,
            "model": scores.model,
            "status": FINISHED,
        }


def _leaderboards(members: Sequence[Ended], labels: Sequence[Cells]) -> Iterator[str]:
    """In pieces, since together they may not fit in memory."""
    for number, (member, label) in enumerate(zip(members, labels, strict=True)):
        if isinstance(member.outcome, SweepRun):
            with member.outcome.folder.reading("leaderboard.csv") as path:
                board = pd.read_csv(path, dtype=str, keep_default_na=False)
        else:
            board = pd.DataFrame(_scores(member), columns=COLUMNS)
        own = {f"{name}_setting" if name in board else name: value for name, value in label.items()}
        yield to_csv(pd.concat([pd.DataFrame(own, board.index), board], axis="columns"), header=number == 0)
