"""The report on many runs."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from jaxmodels.campaign.run import CampaignRun
from jaxmodels.report.charts import Axis, Chart, Series, shortened
from jaxmodels.report.page import Page, Section, methods_section
from jaxmodels.tabular.candidates import WORDS

MOST_BARS = 40
TARGETS_NAMED = 6
LONGEST_NAME = 40


def campaign_page(run: CampaignRun) -> Page:
    summary = run.typed_summary
    scores = pd.DataFrame(summary.runs).infer_objects()
    ranked = list(_ranked(scores))
    answer = [
        f"{len(summary.scores):,} runs finished, each in its own folder. `jaxmodels report` on one gives its page."
    ]
    if summary.failed:
        answer.append(run.failures_in_words())
    for target, measure, rows in ranked[:TARGETS_NAMED]:
        answer.append(
            f"For {target}, the {WORDS[measure]} runs from {rows[measure].iloc[0]:.3g}, in {rows['run'].iloc[0]}, to "
            f"{rows[measure].iloc[-1]:.3g}."
        )
    text = "The best of many runs owes something to luck, and runs on other rows cannot be compared."
    methods = (
        f"{len(summary.scores):,} sweeps were run with jaxmodels {run.version}, over {summary.candidates:,} candidate "
        "models in all. Each sweep's own report describes its model."
    )
    sections = [Section("Scores", text, [_chart(*each) for each in ranked], scores, WORDS), methods_section(methods)]
    return Page("Many runs", answer, summary.notes, sections)


def _ranked(scores: pd.DataFrame) -> Iterator[tuple[str, str, pd.DataFrame]]:
    """Each target, its measure, and its runs from the best."""
    for measure in scores.columns.intersection(["rmse", "log_loss"]):
        for target, rows in scores.dropna(subset=measure).groupby("target", sort=False):
            yield str(target), measure, rows.sort_values(measure, kind="stable")


def _chart(target: str, measure: str, rows: pd.DataFrame) -> Chart:
    shown, settings = rows[:MOST_BARS], rows.columns[: rows.columns.get_loc("target")]
    notes = [", ".join(f"{name} {value}" for name, value in row.items()) for row in shown[settings].to_dict("records")]
    names = [shortened(" ".join(map(str, row)), LONGEST_NAME) for row in shown[settings].itertuples(index=False)]
    title = target if len(shown) == len(rows) else f"{target}: the best {MOST_BARS} of {len(rows):,}"
    bars = Series(shown[measure], np.arange(len(shown)), "bars", notes=notes)
    return Chart(Axis(WORDS[measure]), Axis(names=names), [bars], title, size="wide")
